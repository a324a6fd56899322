"""Map images, colour scales and Plotly figures. Nothing here imports Streamlit."""
