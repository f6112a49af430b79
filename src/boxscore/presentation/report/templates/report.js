"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function setUpClasses(section) {
  const body = section.querySelector("tbody");
  const panel = section.querySelector("#chosen");
  const rows = [...body.rows];
  const nameOf = (row) => row.querySelector("button").textContent;
  let chosen;

  function choose(row) {
    chosen?.removeAttribute("aria-current");
    chosen = row;
    row.setAttribute("aria-current", "true");
    panel.querySelector("h3").textContent = nameOf(row);
    panel.querySelector(".facts").replaceChildren(row.querySelector("template").content.cloneNode(true));
    const charts = all("figure", panel);
    row.dataset.paths.split("|").forEach((paths, chart) => {
      paths.split(";").forEach((path, line) => {
        charts[chart].querySelector(`.line${line}_marks path`).setAttribute("d", path);
      });
    });
    panel.hidden = false;
  }

  function sortBy(heading) {
    const column = heading.cellIndex;
    const was = heading.getAttribute("aria-sort");
    const rising = was ? was === "descending" : column === 0;
    all("thead th", section).forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
    const byName = new Intl.Collator(undefined, { numeric: true }).compare;
    const keyOf = (row) => (column ? parseFloat(row.cells[column].dataset.sort) : nameOf(row));
    const undefinedLast = (a, b) => Number.isNaN(a) - Number.isNaN(b);
    const order = (a, b) => (rising ? 1 : -1) * (column ? a - b : byName(a, b));
    const keyed = rows.map((row) => [keyOf(row), row]);
    keyed.sort(([a], [b]) => undefinedLast(a, b) || order(a, b) || 0);
    keyed.forEach(([, row]) => body.append(row));
  }

  const count = section.querySelector("output");
  const total = count.textContent;
  section.querySelector("input").addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    rows.forEach((row) => (row.hidden = !nameOf(row).toLowerCase().includes(wanted)));
    const shown = rows.filter((row) => !row.hidden).length;
    count.textContent = wanted ? `${shown.toLocaleString("en")} of ${total}` : total;
  });
  all("thead th", section).forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
  body.addEventListener("click", ({ target }) => {
    if (!target.closest("tr")) return;
    choose(target.closest("tr"));
    // On a narrow screen the panel lies below the table.
    panel.querySelector("figure").scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
  choose(rows[0]);
}

all("#classes").forEach(setUpClasses);

all(".key input").forEach((box) =>
  box.addEventListener("change", () => box.closest("section").classList.toggle(`no-${box.value}`, !box.checked)),
);

// A chart's marks describe themselves to screen readers. Show the same words on hovering.
all("#charts .role-mark path[aria-label], #charts .role-mark line[aria-label]").forEach((mark) => {
  const title = document.createElementNS(mark.namespaceURI, "title");
  title.textContent = mark.getAttribute("aria-label");
  mark.append(title);
});
