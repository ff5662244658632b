"""Goals that hold on new rows: each row's risk, and the margin for having seen only so many rows."""
