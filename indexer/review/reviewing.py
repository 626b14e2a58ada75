"""The `review` command: it composes a review, and makes that the open one."""

from pathlib import Path

from indexer.adoption import require_settings
from indexer.call import Call, OpenWorkspace, read_only
from indexer.errors import MemidxError
from indexer.learn import inbox
from indexer.review import open_review, web_page
from indexer.review.applying import require_ready_to_commit
from indexer.review.context import ReviewContext
from indexer.review.model import Review
from indexer.storage import own_files
from indexer.sync.refreshing import tidy_turn_state


def review(workspace: OpenWorkspace, html: Path | None, to_commit: bool) -> Review:
    if html is not None and html.suffix.lower() not in (".html", ".htm"):
        raise MemidxError(f"{html}: would be overwritten with a web page. Give a name that ends in .html.")
    if inbox.waiting(workspace.root):
        inbox.read_all(workspace)
    with workspace.call() as call:
        require_settings(call.root)
        tidy_turn_state(call)  # Before the lock: a first index can take long.
        with call.writing() as files:
            if to_commit:
                require_ready_to_commit(files)
            result, page_text = _compose(call, with_page=html is not None)
            open_review.publish(files, result)
            if html is not None:
                own_files.replace(html, page_text.encode())
    return result


@read_only
def _compose(call: Call, with_page: bool) -> tuple[Review, str]:
    context = ReviewContext(call)
    result = open_review.compose(context)
    page_text = web_page.render(context, result) if with_page else ""
    return result, page_text
