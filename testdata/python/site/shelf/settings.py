SECRET_KEY = "only-for-tests"
INSTALLED_APPS = ["shelf"]
ROOT_URLCONF = "shelf.views"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
STATIC_URL = "/static/"
