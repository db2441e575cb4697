import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";
import { compression } from "vite-plugin-compression2";

// `vite` and `vite preview` pass the API on to a running `fleetgate dev`.
const server = process.env.FLEETGATE_URL ?? "http://127.0.0.1:8080";

export default defineConfig({
  base: "/console/",
  plugins: [react(), compression({ algorithms: ["gzip"], include: /\.(js|css)$/ })],
  resolve: { tsconfigPaths: true },
  // The server puts a fresh nonce in its place each time that it sends the page.
  html: { cspNonce: "NONCE" },
  build: {
    outDir: "../internal/server/console/files/dist",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
  },
  server: {
    host: "127.0.0.1",
    fs: { allow: [".", "../api/typescript"] },
    proxy: { "/v1": server, "/console/settings.json": server },
  },
});
