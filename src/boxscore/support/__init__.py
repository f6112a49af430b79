"""What every layer needs and none owns: errors, options, threads, progress, safe writing."""
