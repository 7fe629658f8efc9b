"""Report content: functions that turn results into blocks of a format-neutral `Document`."""
