"""Django's settings. `config.environment` reads and checks the MEMSEA_* variables."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.http.request import split_domain_port
from tzlocal import get_localzone_name

from config import environment
from infra.db.watchdog import OUTAGE
from memsea import __version__

# Set before NumPy loads. On a busy machine its threads make a search ten times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

MEMSEA_HOME = environment.writable_home()
MEMSEA_KEPT_IN_HOME = {
    name for name in ["MEMSEA_SECRET_KEY", "MEMSEA_DATABASE_URL"] if not os.environ.get(name)
}
MEMSEA_PUBLIC_URL = environment.public_url()
MEMSEA_IS_EXPOSED = environment.is_exposed(MEMSEA_PUBLIC_URL)
MEMSEA_TRUSTED_PROXIES = environment.trusted_proxies()
MEMSEA_REDIS_URL = environment.redis_url()
MEMSEA_METRICS_TOKEN = os.environ.get("MEMSEA_METRICS_TOKEN", "").strip()
MEMSEA_MODEL = os.environ.get("MEMSEA_MODEL") or "ibm-granite/granite-embedding-97m-multilingual-r2"
MEMSEA_RATE_LIMIT = environment.whole_number("MEMSEA_RATE_LIMIT", 1200)
MEMSEA_INDEX_MEMORY_MB = environment.whole_number("MEMSEA_INDEX_MEMORY_MB", 2048)

SECRET_KEY = environment.secret_key(MEMSEA_HOME)
DATABASES = {"default": environment.database(MEMSEA_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if MEMSEA_PUBLIC_URL:
    _public = urlsplit(MEMSEA_PUBLIC_URL)
    ALLOWED_HOSTS.append(split_domain_port(_public.netloc)[0] or _public.hostname or "")
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
    if _public.scheme == "https":
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
        SECURE_SSL_HOST = _public.netloc
        # Under the year that browsers' preload lists ask for, so no domain can be bound for good.
        SECURE_HSTS_SECONDS = 180 * 24 * 3600
        SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
SECURE_REDIRECT_EXEMPT = [".*"]  # `behind_proxy` decides what is redirected to HTTPS.
# Cookies ignore ports, so the usual names would clash with other local Django sites.
SESSION_COOKIE_NAME = "memsea_session"
CSRF_COOKIE_NAME = "memsea_csrf"

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "accounts",
    "memory",
    "api.membridge",
    "console",
    "config.server",
]
MIDDLEWARE = [
    *(["config.server.metrics.measure_requests"] if MEMSEA_METRICS_TOKEN else []),
    "django.middleware.security.SecurityMiddleware",
    "config.server.middleware.behind_proxy",
    "django.middleware.common.CommonMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "console.middleware.security_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "config.server.middleware.translate_pages",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "config.urls"
# For forms. The largest card fits, and decoding one can take seventy times its size.
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
# An upload's secrets are not yet masked, so it never goes to a temporary file.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
FILE_UPLOAD_MAX_MEMORY_SIZE = 64 * 1024 * 1024
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "console:sign-in"
TIME_ZONE = get_localzone_name() or "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_NAME = "memsea_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600

# The wheel carries templates and static files inside this package; a checkout has them on top.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "console.pages.page_variables",
            ]
        },
    }
]
LOCALE_PATHS = [_package / "locale"]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["api.authentication.HasToken"],
    "DEFAULT_THROTTLE_CLASSES": ["api.authentication.AgentThrottle"],
    "DEFAULT_PARSER_CLASSES": ["api.encoding.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["api.encoding.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "api.encoding.AlwaysJson",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "api.errors.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Memsea",
    "DESCRIPTION": "Long-term memory for AI agents.",
    "VERSION": __version__,
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": r"/api/v1(/projects/\{project\}(?=/.))?",
    "POSTPROCESSING_HOOKS": ["api.rest.openapi.add_components"],
    "SWAGGER_UI_DIST": "SIDECAR",
}

CELERY_BROKER_URL = MEMSEA_REDIS_URL or "memory://"
CELERY_TASK_DEFAULT_QUEUE = "memsea"
CELERY_TASK_IGNORE_RESULT = True
# Pending work is read from the database, so a message that cannot be sent is simply dropped.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "max_retries": 0,
    "socket_connect_timeout": 3,
    "socket_timeout": 3,
    "socket_keepalive": True,
}
# The sweep reports an outage, which every task would otherwise repeat with a traceback.
CELERY_TASK_ANNOTATIONS = {"*": {"throws": OUTAGE}}
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TIMEZONE = TIME_ZONE

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"redacting": {"()": "config.logs.RedactingFormatter"}},
    "filters": {"repeats": {"()": "config.logs.RepeatFilter"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "redacting",
            "filters": ["repeats"],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "memory": {"level": "INFO"},
        # Refusals are the caller's to report.
        "django": {"handlers": [], "level": "ERROR"},
        "django.security": {"level": "CRITICAL"},
    },
}
