"""The web app's entry point: `stsg app`, or `streamlit run streamlit_app.py`."""

from stsg.views.page import navigation

navigation().run()
