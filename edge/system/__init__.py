"""What the other folders need from the operating system: files, time, processes, SQLite and retries."""
