// Over plain HTTP, as in a classroom, a browser has no navigator.clipboard, which Streamlit's copy buttons need.

navigator.clipboard ??= {
  async writeText(text) {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    if (!copied) throw new Error("The browser refused to copy.");
  },
};
