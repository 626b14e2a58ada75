import pytest

from indexer.notes.record import Record
from indexer.verify.sources import are_independent, host_of, site_of


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://example.org/a", "example.org"),
        ("https://WWW.Example.org./a", "example.org"),
        ("news.example.co.uk/a", "example.co.uk"),
        ("https://docs.dana.github.io/", "dana.github.io"),
        ("https://www.shop.公司.cn/", "shop.公司.cn"),
        ("https://www.shop.xn--55qx5d.cn/", "shop.xn--55qx5d.cn"),
        ("https://a.wiki.internal/", "wiki.internal"),
        ("https://s3.amazonaws.com/bucket", "s3.amazonaws.com"),
        ("http://localhost:8000/", "localhost"),
        ("http://192.0.2.7/", "192.0.2.7"),
        ("http://[2001:db8::1]/", "2001:db8::1"),
        ("http://a..example.org/", "a..example.org"),
        ("", ""),
    ],
)
def test_the_site_of_a_url(url, site):
    assert site_of(host_of(url)) == site


@pytest.mark.parametrize(
    ("one", "other", "independent"),
    [
        ("ann.github.io", "bo.github.io", True),
        ("example.co.uk", "other.co.uk", True),
        ("a.example.co.uk", "b.example.co.uk", False),
        ("example.org", "www.example.org", False),
    ],
)
def test_two_reports_are_independent_only_on_two_sites(one, other, independent):
    evidence = [
        Record("The bridge is closed", {"url": f"https://{one}/"}),
        Record("No traffic crosses the river today", {"url": f"https://{other}/"}),
    ]
    assert are_independent(evidence) is independent
