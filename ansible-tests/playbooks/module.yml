# Every option of the module `terraform`, from either collection. Needs the variables `terraform`
# (the module's full name), `stack` and `hello` (the programs), and `work` (an empty folder).
- name: The module drives our programs
  hosts: localhost
  gather_facts: false
  vars:
    is_community: "{{ terraform is match('community') }}"
    # cloud.terraform 1.0.0 reports no diff.
    has_diff: "{{ is_community or (collection ~ '/plugins/module_utils/models.py') is file }}"
    project: &project
      project_path: "{{ work }}/{{ folder }}"
      binary_path: "{{ stack }}"
  tasks:
    - name: Make the projects' folders
      ansible.builtin.command:
        argv: [mkdir, hello, main, variables, saved, elsewhere, backend, workspaces, encrypted]
        chdir: "{{ work }}"

    - name: The example hello
      block:
        - name: Apply it twice
          action: "{{ terraform }}"
          args:
            project_path: "{{ work }}/hello/"
            binary_path: "{{ hello }}"
            state: present
            force_init: true
          loop: [first, second]
          register: runs
        - name: Its output is the greeting, and only the first run applies
          ansible.builtin.assert:
            that:
              - "runs.results[0].outputs == {'test': {'sensitive': false, 'type': 'string', 'value': 'Hello Terraform!'}}"
              - "'Apply complete! Resources: 0 added, 0 changed, 0 destroyed.' in runs.results[0].stdout"
              # community.general counts only resources.
              - runs.results[0].changed == (not is_community)
              - runs.results[1] is not changed
        - name: Set the greeting
          action: "{{ terraform }}"
          args:
            project_path: "{{ work }}/hello/"
            binary_path: "{{ hello }}"
            variables: { greeting: 'こんにちは "a=b"' }
          register: run
          failed_when: run.outputs.test.value != 'こんにちは "a=b"'

    - name: A stack's life
      vars: { folder: main }
      block:
        - name: Check mode foresees the creation, and writes no state
          action: "{{ terraform }}"
          args: &two_items
            <<: *project
            variables: { owner: ann, items: 2, token: hunter2 }
          check_mode: true
          diff: true
          register: run
          failed_when: >-
            run is not changed or (work ~ '/main/terraform.tfstate') is exists
            or (has_diff and 'terraform_data.item[1]' not in run.diff.after | to_json)
        - name: targets, parallelism, lock and lock_timeout
          action: "{{ terraform }}"
          args:
            <<: *two_items
            targets: ["terraform_data.item[0]"]
            parallelism: 3
            lock: false
            lock_timeout: 5
          register: run
          failed_when: "run is not changed or 'Resources: 1 added' not in run.stdout"
        - name: Apply the rest, with the options that mean nothing here
          action: "{{ terraform }}"
          args:
            <<: *two_items
            force_init: true
            plugin_paths: ["{{ work }}/plugins"]
            provider_upgrade: true
          register: run
          failed_when: >-
            'Resources: 4 added' not in run.stdout or 'hunter2' in run.stdout
            or run.outputs.token != {'sensitive': true, 'type': 'string', 'value': 'hunter2'}
        - name: Nothing is left to do, in check mode either
          action: "{{ terraform }}"
          args: *two_items
          check_mode: "{{ item }}"
          loop: [true, false]
          register: run
          failed_when: run is failed or run is changed
        - name: Diff mode shows an update, and no secret
          action: "{{ terraform }}"
          args:
            <<: *project
            variables: { owner: bob, items: 2, token: hunter3 }
            check_destroy: true
          diff: true
          register: run
        - ansible.builtin.assert:
            that:
              - run is changed
              - "'0 added, 3 changed, 0 destroyed' in run.stdout"
              - not has_diff or '"ann"' in run.diff.before | to_json
              - not has_diff or '"bob"' in run.diff.after | to_json
              - not has_diff or 'hunter' not in run.diff | to_json
        - name: check_destroy stops a plan that destroys
          action: "{{ terraform }}"
          args:
            <<: *project
            variables: { owner: bob, items: 1, token: hunter3 }
            check_destroy: true
          register: run
          failed_when: "'it would destroy some resources' not in run.msg | default('')"
        - name: A mistake reaches the playbook with its cause
          action: "{{ terraform }}"
          args: *project
          register: run
          failed_when: "'the required variable \"owner\" has no value' not in run.msg | default('')"
        - name: Check mode foresees the destruction
          action: "{{ terraform }}"
          args: { <<: *two_items, state: absent }
          check_mode: true
          register: run
          failed_when: run is not changed
        - name: Destroy twice
          action: "{{ terraform }}"
          args: { <<: *two_items, state: absent }
          loop: [first, second]
          register: runs
        - ansible.builtin.assert:
            that:
              - "runs.results[0] is changed and '5 destroyed' in runs.results[0].stdout"
              - runs.results[0].outputs == {}
              - runs.results[1] is not changed

    - name: Variables
      vars:
        folder: variables
        disks:
          - { label: 'Third "Disk" \', size: 40, thin: true }
          - { label: Fourth Disk, size: 22, thin: false }
      block:
        - name: A YAML boolean, which arrives as True
          action: "{{ terraform }}"
          args:
            <<: *project
            variables: { owner: ann, enabled: true }
          register: run
          failed_when: run.outputs.enabled.value is not true
        - name: complex_vars
          action: "{{ terraform }}"
          args:
            <<: *project
            complex_vars: true
            variables: { owner: ann, enabled: false, items: 1, disks: "{{ disks }}" }
          register: run
          failed_when: run.outputs.disks.value != disks or run.outputs.enabled.value is not false
        - name: Write two files of variables
          ansible.builtin.copy: { dest: "{{ work }}/{{ item.name }}", content: "{{ item.text }}" }
          loop:
            - { name: a.tfvars, text: "owner = \"from a file\"\n" }
            - { name: b.tfvars.json, text: "{{ {'enabled': true} | to_json }}" }
        - name: variables_files, which win over variables
          action: "{{ terraform }}"
          args:
            <<: *project
            variables: { owner: ann }
            variables_files: ["{{ work }}/a.tfvars", "{{ work }}/b.tfvars.json"]
          register: run
          failed_when: run.outputs.owner.value != 'from a file' or not run.outputs.enabled.value

    - name: A saved plan
      vars: { folder: saved }
      block:
        - name: The state planned only writes plan_file
          action: "{{ terraform }}"
          args: { <<: *two_items, state: planned, plan_file: reviewed.tfplan }
          register: run
          failed_when: run is failed or (work ~ '/saved/terraform.tfstate') is exists
        - name: plan_file brings its own variables
          action: "{{ terraform }}"
          args: { <<: *project, plan_file: reviewed.tfplan }
          register: run
          failed_when: run is not changed or run.outputs.owner.value != 'ann'
        - name: It is stale afterwards
          action: "{{ terraform }}"
          args: { <<: *project, plan_file: reviewed.tfplan }
          register: run
          failed_when: "'Saved plan is stale' not in run.msg | default('')"

    - name: state_file
      vars: { folder: elsewhere }
      block:
        - name: Start from an empty file, since the module wants one
          ansible.builtin.copy: { dest: "{{ work }}/other.tfstate", content: "" }
        - name: Create, change and keep
          action: "{{ terraform }}"
          args:
            <<: *project
            state_file: "{{ work }}/other.tfstate"
            variables: { owner: "{{ item }}", items: 1 }
          loop: [ann, bob, bob]
          register: runs
        - name: Only that file was written
          ansible.builtin.assert:
            that:
              - runs.results | map(attribute='changed') | list == [true, true, false]
              - (lookup('file', work ~ '/other.tfstate') | from_json).outputs.owner.value == 'bob'
              - (work ~ '/elsewhere/terraform.tfstate') is not exists
        - name: Destroy what it holds, which community.general cannot be told to
          action: "{{ terraform }}"
          args: { <<: *two_items, state_file: "{{ work }}/other.tfstate", state: absent }
          when: not is_community
          register: run
          failed_when: "'3 destroyed' not in run.stdout"

    - name: The backend
      vars: { folder: backend }
      block:
        - name: Write a file of settings
          ansible.builtin.copy:
            dest: "{{ work }}/second.tfbackend"
            content: "path = \"second.tfstate\"\n"
        - name: backend_config
          action: "{{ terraform }}"
          args:
            <<: *two_items
            force_init: true
            backend_config: { type: local, path: first.tfstate }
          register: run
          failed_when: run is not changed or (work ~ '/backend/first.tfstate') is not file
        - name: Without overwrite_init, the first settings stay
          action: "{{ terraform }}"
          args:
            <<: &second_backend
              <<: *two_items
              force_init: true
              backend_config_files: ["{{ work }}/second.tfbackend"]
            overwrite_init: false
          register: run
          failed_when: run is failed or run is changed
        - name: Other settings are refused
          action: "{{ terraform }}"
          args: *second_backend
          register: run
          ignore_errors: true
        - ansible.builtin.assert:
            that: run is failed and 'the store has changed' in run.msg
        - name: init_reconfigure takes them
          action: "{{ terraform }}"
          args: { <<: *second_backend, init_reconfigure: true }
          register: run
          failed_when: run is not changed or (work ~ '/backend/second.tfstate') is not file

    - name: Workspaces
      vars: { folder: workspaces }
      block:
        - name: A workspace has a state of its own
          action: "{{ terraform }}"
          args: { <<: *two_items, workspace: staging, force_init: true }
          register: run
          failed_when: >-
            run.outputs.workspace.value != 'staging'
            or (work ~ '/workspaces/terraform.tfstate.d/staging/terraform.tfstate') is not file
            or (work ~ '/workspaces/terraform.tfstate') is exists
        - name: purge_workspace
          action: "{{ terraform }}"
          args: { <<: *two_items, workspace: staging, state: absent, purge_workspace: true }
          diff: true
          register: run
          failed_when: run is failed or run is not changed
        - name: Only the default workspace is left
          ansible.builtin.command:
            argv: ["{{ stack }}", "-chdir={{ work }}/workspaces", workspace, list]
          register: run
          failed_when: run.stdout | trim != '* default'

    - name: An encrypted state, with its passphrase in the environment
      action: "{{ terraform }}"
      args: *two_items
      vars: { folder: encrypted }
      environment: { IAC_PASSPHRASE: open sesame }
      diff: true
      register: run
      failed_when: >-
        run.outputs.token.value != 'hunter2'
        or 'hunter2' in lookup('file', work ~ '/encrypted/terraform.tfstate')
