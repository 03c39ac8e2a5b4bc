"""Reads the sheets of XLSX, XLSM, XLSB, XLS and ODS workbooks."""
