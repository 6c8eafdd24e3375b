from stsg.views import page

page.begin("Runs", "")
