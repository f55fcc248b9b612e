"""The artifact: verdicts, studies and workflow steps. The library never imports it."""
