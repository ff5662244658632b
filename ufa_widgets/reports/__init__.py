"""What is handed over, written from plain data: the report and the script that rebuilds a study."""
