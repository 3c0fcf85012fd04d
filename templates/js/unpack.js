// Starts the single file. Its scripts and its pages' data are packed, which makes it a third smaller.
(async () => {
  async function unpacked(name) {
    const binary = atob(document.querySelector(`[data-packed="${name}"]`).textContent);
    const bytes = new Uint8Array(binary.length);
    for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  }

  try {
    const [data, source] = await Promise.all([unpacked("data"), unpacked("script")]);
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
