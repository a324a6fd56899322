"""The dashboard's parts: the only code, with the command line, that imports Streamlit."""
