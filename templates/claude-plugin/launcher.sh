#!/bin/sh
# What the Claude Code plugin starts: launcher.sh start|prompt|hook|mcp|build. It is for the shell because it must be
# able to say that there is no Python. It always exits 0, and only `build` waits for the environment.
#
# In CLAUDE_PLUGIN_DATA:
#   env/version  The version that the environment is of. It is there only if that is whole.
#   begun/       A folder for each version whose build has been announced.
#   failure      Why the last build failed.
#   notice       Hook output that the user has yet to see.

trap 'exit 0' EXIT
unset PYTHONPATH PYTHONHOME CDPATH
here=${0%/*} data=${CLAUDE_PLUGIN_DATA:?is not set. Claude Code starts this.} project=$PWD
case $here in /*) ;; *) here=$PWD/$here ;; esac
python=$data/env/bin/python

# Leaves the working folder, where a relative entry of PATH would find the project's programs.
if ! { cd "$data" || { cd / && mkdir -p "$data" && cd "$data"; }; } 2>/dev/null; then
    [ "$1" = start ] && echo '{"systemMessage": "memidx cannot make its folder in plugins/data. Make that writable."}'
    exit
fi
while IFS='"' read -r _ key _ version _; do
    [ "$key" = version ] && break
done <"$here/../../.claude-plugin/plugin.json"
built=
[ -f env/version ] && read -r built <env/version

leave_notice() {
    printf '{"systemMessage": "%s"}\n' "$1" >"notice.new.$$" && mv "notice.new.$$" notice
}

# Of several sessions, the one that gets to rename the notice shows it.
show_notice() {
    [ -f notice ] && mv notice "notice.$$" && cat "notice.$$" && rm "notice.$$"
}

build() {
    cause="it needs Python 3.11 or later, and found none on PATH. Install one"
    IFS=:
    set -f
    for folder in $PATH; do
        [ -f "$folder/../pyvenv.cfg" ] && continue # A project's own environment.
        for name in python3 python3.14 python3.13 python3.12 python3.11; do
            [ -x "$folder/$name" ] || continue
            "$folder/$name" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
            if "$folder/$name" -I -c 'import ensurepip, venv' 2>/dev/null; then
                "$folder/$name" -I "$here/build.py" "$data" "$version" "$@"
                return
            fi
            cause="its Python has no venv module. Install that (on Debian and Ubuntu, python3-venv)"
        done
    done
    failure="memidx could not be installed: $cause, then start a new session."
    [ "$(cat failure 2>/dev/null)" = "$failure" ] || { echo "$failure" >failure && leave_notice "$failure"; }
    echo "$failure"
}

build_in_background() {
    # By `exec`, or the shell would keep a copy of the hook's output open, and the host would wait for that.
    (exec </dev/null >/dev/null 2>&1 && build) &
}

# Succeeds once for each version.
announce() {
    mkdir -p begun && mkdir "begun/$version" || return
    rm -f failure
    if [ "$built" ]; then
        leave_notice "memidx is updating to $version in the background. Recall goes on meanwhile."
    else
        leave_notice "memidx is installing itself in the background, which takes about a minute. Until then prompts go \
without recall. If it is new here, run /memidx:setup to choose the memory that it uses."
    fi
}

recall() {
    [ "$built" ] || return
    (cd "$project" && exec "$python" -I "$data/env/bin/memidx-hook" claude-code --plugin) && return
    # The hook itself never fails, so it was killed, or the environment has lost its Python or some files.
    "$python" -I -c 'import indexer.hook' </dev/null || rm -rf env/version "begun/$version"
}

# A notice never takes the place of recalled text. It waits for an event that adds none, such as the turn's end.
answer() {
    if [ ! -f notice ]; then
        recall
    elif output=$(recall); [ "$output" ]; then
        printf '%s' "$output"
    else
        show_notice
    fi
}

# Stands in for the MCP server, which Claude Code would otherwise report as failed.
serve_nothing() {
    field() { printf '%s\n' "$line" | sed -nE "s/.*\"$1\": *(\"[^\"]*\"|[0-9]+).*/\1/p"; }
    while read -r line; do
        case $(field method) in
        '"initialize"')
            reply="\"result\": {\"protocolVersion\": $(field protocolVersion), \"capabilities\": {}, \
\"serverInfo\": {\"name\": \"memidx\", \"version\": \"$version\"}}" ;;
        '"ping"') reply='"result": {}' ;;
        '"tools/list"') reply='"result": {"tools": []}' ;;
        *) reply='"error": {"code": -32601, "message": "memidx is not running. Start a new session."}' ;;
        esac
        id=$(field id)
        [ "$id" ] && printf '{"jsonrpc": "2.0", "id": %s, %s}\n' "$id" "$reply"
    done
}

case $1 in
build)
    build --wait
    exit ;;
mcp)
    { [ "$built" ] && (cd "$project" && exec "$python" -I -m indexer mcp --plugin); } || serve_nothing
    exit ;;
esac

exec 2>/dev/null
[ "$MEMIDX_HOOKS" = off ] && exit
if [ "$1" = start ] && [ "$CLAUDE_ENV_FILE" ]; then
    # For the agent's shell. It comes last, so that a memidx that the user has installed is found first.
    printf '%s\n' "$data/bin" | sed "s/'/'\\\\''/g; s/.*/export PATH=\"\$PATH\":'&'/" >>"$CLAUDE_ENV_FILE"
fi
if [ "$built" = "$version" ]; then
    answer
elif [ "$1" = start ]; then
    payload=$(cat)
    case $payload in
    *'"compact"'* | *'"clear"'*) ;; # This session may be from before an update, which it must not undo.
    *) announce; build_in_background ;;
    esac
    printf '%s' "$payload" | answer
else
    # The plugin was loaded in mid-session, or a first build may have been interrupted.
    if [ "$1" = prompt ] && { announce || { [ ! "$built" ] && [ ! -f failure ]; }; }; then
        build_in_background
    fi
    answer
fi
