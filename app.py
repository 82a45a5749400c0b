"""Start the dashboard with `streamlit run app.py`, or with `fisher-lab` once it is installed."""

import streamlit as st
from starlette.middleware import Middleware

from fda_dashboard.middleware import SiteMiddleware
from fda_dashboard.navigation import main
from fda_dashboard.startup import warmed_up

app = st.App(main, lifespan=warmed_up, middleware=[Middleware(SiteMiddleware)])
