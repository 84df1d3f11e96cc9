"""Measures the web page: a short report beside the program, and how long a large paste blocks it.

Usage: scripts/web build && PYTHONPATH=tests/web .toolchain/python/bin/python bench/web_speed.py
"""

import statistics
import tempfile
from pathlib import Path

from browser import chromium, served_site
from explain_speed import NVIDIA_SMI, REPORT
from timing import GPUVET, run

# From the paste until the answer is in the page, and the longest that a timer had to wait meanwhile.
TIME_PASTE = """async ([text, count]) => {
  const [box, answer] = document.querySelectorAll("#text, #answer");
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", "2025-03-01 12:00:00 INFO step 12 loss=0.123456 ok\\n".repeat(count) + text);
  const shown = new Promise((resolve) => new MutationObserver(resolve).observe(answer, { childList: true }));
  const start = performance.now();
  let [last, longest] = [start, 0];
  const tick = () => { longest = Math.max(longest, performance.now() - last); last = performance.now(); };
  const timer = setInterval(tick, 10);
  if (box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }))) {
    box.value = text;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
  await shown;
  tick();
  clearInterval(timer);
  return [last - start, longest];
}"""


def main() -> None:
    text = NVIDIA_SMI.read_text() + REPORT
    with served_site() as address, chromium() as browser, tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_text(text)
        page = browser.new_page()
        page.goto(address)
        page.wait_for_timeout(3000)  # About as long as it takes to paste.
        rounds = [
            (run([GPUVET, "explain", file.name])[0] * 1000, page.evaluate(TIME_PASTE, [text, 0])[0]) for _ in range(31)
        ]
        program, later = map(statistics.median, zip(*rounds[1:], strict=True))
        for name, time in [("the program", program), ("the page, at first", rounds[0][1]), ("the page, later", later)]:
            print(f"{name:32}{time:9.1f} ms{time / program:8.1f} times")
        whole, blocked = page.evaluate(TIME_PASTE, [text, 1_000_000])
        print(f"{'a paste of 50 MB':32}{whole:9.1f} ms, and the page is blocked for at most {blocked:.0f} ms")


if __name__ == "__main__":
    main()
