"""Stand-ins for a Windows host: Wine, and PowerShell for Linux over a machine that Python plays."""
