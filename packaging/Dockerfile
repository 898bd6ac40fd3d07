# One image for the CPU and for NVIDIA GPUs. From the top of the checkout:
#
#     docker build --file packaging/Dockerfile --tag super_hydro .
#
# docs/install.md says how to run it.

FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path server --root /opt/super_hydro

# The binary holds its own GPU kernels, and `--gpus all` brings the driver: no CUDA image is needed.
FROM debian:bookworm-slim
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build /opt/super_hydro/bin/super_hydro /usr/local/bin/
COPY LICENSE /usr/local/share/doc/super_hydro/

# The home folder holds the tokens and the config, so a volume there keeps them.
RUN useradd --create-home --uid 1000 lab
USER 1000
WORKDIR /home/lab

EXPOSE 27372
ENTRYPOINT ["super_hydro"]
CMD ["server", "--host", "0.0.0.0", "--shutdown", "0"]
