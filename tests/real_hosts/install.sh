#!/bin/sh
# Installs the five hosts, and the Node.js that OpenClaw needs, into a scratch folder.
set -eu
mkdir -p "$1/home"
cd "$1"

if ! node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a === 24 && b >= 16 ? 0 : 1)'; then
    command -v micromamba >/dev/null || { echo "Put Node.js 24.16 or micromamba on PATH." >&2; exit 1; }
    micromamba create --yes --quiet --root-prefix "$PWD/mamba" --prefix "$PWD/node" --channel conda-forge nodejs=24.16
else
    mkdir -p node/bin
    ln -sf "$(command -v node)" node/bin/node
fi
PATH="$PWD/node/bin:$PATH"

npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel error \
    openclaw@2026.9.6 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
for step in openclaw/scripts/postinstall-bundled-plugins.mjs @anthropic-ai/claude-code/install.cjs; do
    unshare --net --map-root-user env -i HOME="$PWD/home" PATH="$PATH" node "node_modules/$step"
done

python3 -m venv hermes
hermes/bin/pip install --quiet --disable-pip-version-check hermes-agent==0.19.0
