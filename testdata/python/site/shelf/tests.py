import urllib.request

from django.test import LiveServerTestCase, TestCase

from shelf import views
from shelf.models import Author, Book


class Shelf(TestCase):
    def setUp(self):
        self.book = Book.objects.create(pk=1, title="Emma", author=Author.objects.create(name="Austen"))

    def test_lazy(self):
        with self.assertNumQueries(0):
            views.untouched(Book.objects.all())

    def test_show(self):
        with self.assertNumQueries(1):
            self.assertEqual(self.client.get("/books/1").json(), {"title": "Emma"})

    async def test_ping(self):
        response = await self.async_client.post("/ping", "hello", content_type="text/plain")
        self.assertEqual(response.status_code, 202)


class Broken(TestCase):
    def test_each(self):
        for title in ("Emma", "Persuasion"):
            with self.subTest(title):
                self.assertEqual(views.describe(Book(title=title)), {"title": "Emma"})


class Live(LiveServerTestCase):
    def test_live(self):
        with urllib.request.urlopen(f"{self.live_server_url}/ping", b"live") as response:
            self.assertEqual(response.read(), b'{"got": "live"}')
