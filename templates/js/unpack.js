// Starts the single file. Its scripts, data and downloads are packed: see `_base85` in reportgen/render/single_file.py.
function packedFile(name) {
  const text = document.querySelector(`[data-packed="${name}"]`).textContent;
  const words = new DataView(new ArrayBuffer(Math.ceil(text.length / 5) * 4));
  for (let at = 0; at < text.length; at += 5) {
    let word = 0;
    for (let index = at; index < at + 5; index++) {
      const code = index < text.length ? text.charCodeAt(index) : 125;
      word = word * 85 + code - (code > 60 ? 41 : 40);
    }
    words.setUint32((at / 5) * 4, word);
  }
  const bytes = words.buffer.slice(0, Math.floor((text.length * 4) / 5));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

(async () => {
  try {
    const [data, source] = await Promise.all([packedFile("data").text(), packedFile("script").text()]);
    const texts = data.split("\0");
    document.querySelectorAll('script[type="application/json"]').forEach((each, at) => (each.textContent = texts[at]));
    document.head.append(Object.assign(document.createElement("script"), { textContent: source }));
    Report.start();
  } catch (error) {
    // Where a viewer blocks any of this, all pages are shown as they are without JavaScript.
    document.documentElement.classList.remove("js");
    throw error;
  }
})();
