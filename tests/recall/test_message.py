from indexer.recall.message import read_message, read_reply_text


def test_a_reply_is_read_whole_unless_it_is_silent():
    for reply in ("<answer>Restic runs at night.</answer>", "/backup starts Restic", "[System] Restic is fine"):
        assert read_reply_text(reply)[:2] == (reply, "")
    for reply in ("HEARTBEAT_OK", "Restic ran. **HEARTBEAT_OK**", "NO_REPLY", "Restic ran.\n\nNO_REPLY"):
        assert read_reply_text(reply).kind


def test_a_pronoun_refers_back_only_if_the_message_names_nobody():
    assert read_message("did she sell her car?").refers_back
    assert not read_message("did Ana sell her car?").refers_back
