---
# From the top of the checkout:
#   ansible-galaxy collection build
#   ansible-builder build --file examples/awx/execution-environment.yml --context /tmp/poolkeeper-ee --tag IMAGE
version: 3
images:
  base_image:
    name: almalinux:9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.16,<2.22
  ansible_runner:
    package_pip: ansible-runner
  system:
    - openssh-clients [platform:rpm]
  galaxy:
    collections:
      - name: archives/poolkeeper-htcondor-0.2.0.tar.gz
        type: file
additional_build_files:
  - src: ../../poolkeeper-htcondor-0.2.0.tar.gz
    dest: archives
