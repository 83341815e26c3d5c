import gc
import os
import shutil

import pytest
from browser import Browser
from jinja2 import FileSystemBytecodeCache
from trac.cache import CacheManager
from trac.db.api import DatabaseManager
from trac.env import Environment, open_environment
from trac.perm import DefaultPermissionPolicy, PermissionSystem
from trac.web.chrome import Chrome

OPTIONS = [
    ("project", "name", "Orchard"),
    ("trac", "database", "sqlite:db/trac.db?synchronous=off"),
    ("trac", "default_date_format", "iso8601"),
    ("trac", "default_timezone", "UTC"),
    ("logging", "log_type", "stderr"),
    ("logging", "log_level", "ERROR"),
    ("notification", "smtp_enabled", "false"),
    ("components", "trac.versioncontrol.*", "disabled"),
    # This component would fill the wiki with Trac's manual.
    ("components", "trac.wiki.admin.*", "disabled"),
    ("ticket-custom", "customer", "text"),
    ("ticket-custom", "deadline", "time"),
]


@pytest.fixture(scope="session")
def project(tmp_path_factory, pytestconfig):
    """A Trac environment that all tests share, since making one is slow, and a copy of its first database."""
    path = tmp_path_factory.mktemp("trac") / "orchard"
    created = Environment(str(path), create=True, options=OPTIONS)
    PermissionSystem(created).grant_permission("admin", "TRAC_ADMIN")
    created.shutdown()
    first_database = shutil.copy(path / "db" / "trac.db", path.parent)

    env = open_environment(str(path), use_cache=True)
    # A user's permissions are read once in a test, however long the test takes.
    policy = DefaultPermissionPolicy(env)
    policy.CACHE_EXPIRY = policy.CACHE_REAP_TIME = 3600

    compiled_templates = pytestconfig.rootpath / ".compiled-templates"
    compiled_templates.mkdir(exist_ok=True)
    jinja = Chrome(env).load_template("error.html").environment
    jinja.bytecode_cache = FileSystemBytecodeCache(str(compiled_templates))
    # Trac collects garbage after every request.
    gc.freeze()
    return env, first_database


@pytest.fixture
def env(project):
    """The environment, with the data of a new project."""
    env, first_database = project
    DatabaseManager(env).shutdown()
    shutil.copy(first_database, os.path.join(env.path, "db", "trac.db"))
    shutil.rmtree(env.attachments_dir, ignore_errors=True)
    CacheManager(env)._cache.clear()
    CacheManager(env).reset_metadata()
    DefaultPermissionPolicy(env).permission_cache.clear()
    return env


@pytest.fixture
def admin(env):
    return Browser(env, "admin")


@pytest.fixture
def alice(env):
    return Browser(env, "alice")


@pytest.fixture
def bob(env):
    return Browser(env, "bob")


@pytest.fixture
def visitor(env):
    return Browser(env)
