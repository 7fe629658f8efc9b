"""The Excel writer, based on XlsxWriter. Its entry point is `workbook.render_workbook`."""
