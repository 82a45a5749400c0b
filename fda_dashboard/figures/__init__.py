"""Plotly figures from plain values. Nothing here imports Streamlit."""
