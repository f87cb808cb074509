"""What the app adds to Streamlit's server."""
