"""Serve a small multilingual embedding model on loopback, in OpenAI's format.

Usage: embed.py CACHE_FILE. It prints its base URL and stops when its standard
input closes. The model is a plain BERT, run here on NumPy because PyTorch would
add gigabytes to an evaluation. Vectors are kept in CACHE_FILE between runs.
"""

import json
import sqlite3
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
LAYERS, HEADS, MAX_TOKENS = 12, 12, 128

Matrix = NDArray[np.float32]


class Encoder:
    """Turns a text into the mean of its tokens' last states, at unit length."""

    def __init__(self) -> None:
        self.weights: dict[str, Matrix] = load_file(hf_hub_download(MODEL, "model.safetensors", revision=REVISION))
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json", revision=REVISION)).compile()

    def linear(self, name: str, states: Matrix) -> Matrix:
        return states @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def normalize(self, name: str, states: Matrix) -> Matrix:
        centred = states - states.mean(-1, keepdims=True)
        scaled: Matrix = centred / np.sqrt(states.var(-1, keepdims=True) + 1e-12)
        return scaled * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def attend(self, name: str, states: Matrix) -> Matrix:
        query, key, value = (
            self.linear(f"{name}.self.{part}", states).reshape(len(states), HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (shares / shares.sum(-1, keepdims=True)) @ value
        output = self.linear(f"{name}.output.dense", mixed.swapaxes(0, 1).reshape(states.shape))
        return self.normalize(f"{name}.output.LayerNorm", states + output)

    def feed_forward(self, name: str, states: Matrix) -> Matrix:
        wide = self.linear(f"{name}.intermediate.dense", states)
        gelu = 0.5 * wide * (1 + np.tanh(0.7978845608 * wide * (1 + 0.044715 * wide * wide)))
        return self.normalize(f"{name}.output.LayerNorm", states + self.linear(f"{name}.output.dense", gelu))

    def encode(self, text: str) -> Matrix:
        ids = list(self.tokenizer.encode(text).ids)
        ids = ids[:-1][: MAX_TOKENS - 1] + ids[-1:]
        states = self.normalize(
            "embeddings.LayerNorm",
            self.weights["embeddings.word_embeddings.weight"][ids]
            + self.weights["embeddings.position_embeddings.weight"][: len(ids)]
            + self.weights["embeddings.token_type_embeddings.weight"][0],
        )
        for layer in range(LAYERS):
            name = f"encoder.layer.{layer}"
            states = self.feed_forward(name, self.attend(f"{name}.attention", states))
        mean = states.mean(0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


def main() -> None:
    encoder = Encoder()
    cache = sqlite3.connect(sys.argv[1], check_same_thread=False, timeout=60)
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")

    def embed(text: str) -> list[float]:
        row = cache.execute("SELECT vector FROM vectors WHERE text = ?", (text,)).fetchone()
        if row is None:
            row = (encoder.encode(text).tobytes(),)
            with cache:
                cache.execute("REPLACE INTO vectors VALUES (?, ?)", (text, row[0]))
        return [float(value) for value in np.frombuffer(row[0], dtype=np.float32)]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            data = [{"object": "embedding", "index": at, "embedding": embed(text)} for at, text in enumerate(texts)]
            usage = {"prompt_tokens": 0, "total_tokens": 0}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"object": "list", "model": MODEL, "data": data, "usage": usage}).encode())

        def log_message(self, format: str, *args: object) -> None:
            """Requests are not logged."""

    HTTPServer.request_queue_size = 128
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
