from django.http import JsonResponse
from django.urls import path

from shelf.models import Book


def untouched(books):
    return books


def describe(book):
    return {"title": book.title}


def show(request, number):
    return JsonResponse(describe(Book.objects.get(pk=number)))


async def ping(request):
    return JsonResponse({"got": request.body.decode()}, status=202)


urlpatterns = [path("books/<int:number>", show), path("ping", ping)]
