#!/usr/bin/env bash
# Installs what the tests of this folder run into .tools/clients, and LiteLLM into
# .tools/litellm. What is already there at its pin is left alone. It needs python3
# and micromamba, and takes no arguments.
set -euo pipefail

here="$(cd "$(dirname "$0")" && pwd)"
readonly here
readonly programs=('llama.cpp=9222=cpu_*' 'nodejs=22.22.3')
readonly model=HuggingFaceTB/SmolLM2-135M-Instruct
readonly revision=12fd25f77366fa6b3b4b768ec3050bf629380bac

# This also installs uv, and defines once, install_packages and $tools.
# shellcheck source=infra/clients/litellm.sh
source "$here/litellm.sh"

install_programs() {
	if ! command -v micromamba >/dev/null; then
		echo "micromamba is needed to install llama.cpp and Node.js from conda-forge" >&2
		exit 1
	fi
	micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${programs[@]}"
}

install_node_packages() {
	mkdir "$1"
	cp "$here"/node/package{,-lock}.json "$1"
	PATH="$tools/clients/programs/bin:$PATH" npm ci --prefix "$1" --omit dev --ignore-scripts --no-audit --no-fund --loglevel error
}

install_model() {
	HF_HUB_DISABLE_TELEMETRY=1 "$tools/clients/python/bin/hf" download --quiet "$model" \
		config.json tokenizer.json model.safetensors --revision "$revision" --local-dir "$1/source" >/dev/null
	"$tools/clients/python/bin/python" "$here/model/convert.py" "$1/source" "$1/model.gguf"
	rm -r "$1/source"
}

mkdir -p "$tools/clients"
once clients/programs "${programs[*]}" install_programs
once clients/python "Python clients $(cksum <"$here/python/requirements.txt")" \
	install_packages --requirement "$here/python/requirements.txt"
once clients/node "Node.js clients $(cksum <"$here/node/package-lock.json")" install_node_packages
once clients/model "$model $revision $(cksum <"$here/model/convert.py")" install_model
