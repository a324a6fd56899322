"""What is kept on disk: runs, studies, certificates and the workspace, with their formats."""
