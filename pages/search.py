"""Describe a situation, and see everywhere it happens in the library."""

import streamlit as st

from stsg.views import page, question_box, scene_widgets, search_widgets
from stsg.views.text import empty_state, errors_shown

page.begin("Search", "Describe a situation, and get every scene, frame range and object in which it holds.")
with st.container(horizontal=True, wrap=False):
    description = question_box.box("Situation", "Search", search_widgets.EXAMPLES[0], clears=("frame",))
    source = scene_widgets.pick_source(clears=("match", "frame"))
question_box.was_submitted()

matches = None
with st.container():
    if not description:
        empty_state("What are you looking for?", "Type a situation above, or start from an example below.")
    else:
        with errors_shown(), st.spinner("Searching"):
            matches = search_widgets.find(description, source)
    if matches:
        list_side, scene_side = st.columns([1, 1.25], gap="medium")
        with list_side:
            search_widgets.summary(matches)
            chosen = search_widgets.pick_match(matches)
        with scene_side:
            search_widgets.show_match(matches, chosen, source)
    elif matches is not None:
        search_widgets.summary(matches)
        empty_state("It never happens in these scenes", "Widen a distance, drop a condition, or import more scenes.")
question_box.examples("Situations to try", search_widgets.EXAMPLES, clears=("frame",))
