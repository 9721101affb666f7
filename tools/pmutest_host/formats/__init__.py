"""One module for each output format, each with `render(report)` and `render_fleet(fleet)`."""
