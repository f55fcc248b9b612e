"""Evidence that asymptotic noise stands in for the exact one."""
