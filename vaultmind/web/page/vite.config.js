import { defineConfig } from "vite";

// The graph library adds <style> elements, which the content security policy refuses. graph.css has its rules.
const withoutInjectedStyles = {
  name: "without-injected-styles",
  transform(code, id) {
    if (/node_modules\/(force-graph|float-tooltip)\//.test(id)) return code.replace(/^styleInject\(.*\);$/m, "");
  },
};

export default defineConfig({
  plugins: [withoutInjectedStyles],
  build: {
    outDir: "../static",
    emptyOutDir: true,
    license: { fileName: "third-party-licenses.txt" },
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    chunkSizeWarningLimit: 800,
    reportCompressedSize: false,
  },
});
