from django.apps import AppConfig


class CrawlConfig(AppConfig):
    name = "matching.crawl"
    label = "crawl"
