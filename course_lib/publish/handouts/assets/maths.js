window.MathJax = {
  options: { enableMenu: false }, // the menu would fetch its parts from the network
  svg: { fontCache: "global" },
  tex: { tags: "ams" },
  startup: {
    elements: [".math"],
    async pageReady() {
      await MathJax.startup.defaultPageReady();
      // The style sheet lets a wide formula shrink to a share of this width before it scrolls.
      for (const svg of document.querySelectorAll(".math.display mjx-container > svg")) {
        svg.style.setProperty("--natural", svg.getAttribute("width"));
      }
      document.dispatchEvent(new Event("typeset"));
    },
  },
};
