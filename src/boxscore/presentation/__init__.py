"""Terminal tables, charts and the HTML report. The layers before this one never print."""
