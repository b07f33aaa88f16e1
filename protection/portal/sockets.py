socket_urlpatterns: list = []
