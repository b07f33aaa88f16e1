# From the top of the repository:
#   docker build --file docker/Dockerfile --target cpu --tag protection:cpu .
#   docker build --file docker/Dockerfile --target gpu --tag protection:gpu .

FROM python:3.13-slim-trixie AS build
WORKDIR /source
COPY pyproject.toml constraints.txt hatch_build.py README.md LICENSE ./
COPY protection protection
COPY cases cases
COPY matching matching
COPY takedowns takedowns
COPY templates templates
COPY static static
COPY docs/caseworker docs/caseworker
RUN python -m venv /opt/protection \
 && /opt/protection/bin/pip install --no-cache-dir --constraint constraints.txt '.[browser]'

# CUDA and cuDNN come as wheels, so the host needs only the driver and the NVIDIA container toolkit.
FROM build AS build-gpu
RUN /opt/protection/bin/pip install --no-cache-dir --constraint constraints.txt '.[gpu]'

FROM python:3.13-slim-trixie AS base
RUN useradd --uid 10001 --no-create-home protection \
 && install --directory --owner protection --mode 700 /data /backups
COPY docker/health.py /usr/local/lib/health.py
ENV PATH=/opt/protection/bin:$PATH \
    HOME=/tmp \
    PYTHONUNBUFFERED=1 \
    PROTECTION_DATA_DIR=/data \
    PROTECTION_HEALTH_FILE=/tmp/healthy
WORKDIR /data
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s CMD ["python", "/usr/local/lib/health.py", "8000"]
ENTRYPOINT ["protection"]

FROM base AS gpu
COPY --from=build-gpu /opt/protection /opt/protection
ENV PROTECTION_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
CMD ["worker", "--queues", "gpu.image,gpu.video"]

FROM base AS cpu
RUN apt-get update \
 && apt-get install --yes --no-install-recommends chromium fonts-noto-cjk \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/protection /opt/protection
USER 10001
EXPOSE 8000
CMD ["serve", "--host", "0.0.0.0"]
