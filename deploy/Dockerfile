# Build from the repository's root: docker build -f deploy/Dockerfile -t tickwire .
# For a game of your own, change the package and the binary.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked -p tickwire-cli

FROM debian:bookworm-slim
COPY --from=build /source/target/release/tickwire /usr/local/bin/tickwire
USER 65532:65532
EXPOSE 7777/udp
# With no shell in between, SIGTERM reaches the server.
ENTRYPOINT ["tickwire"]
CMD ["demo", "--clients", "0", "--listen", "0.0.0.0:7777"]
