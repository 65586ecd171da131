# What cloud.terraform has beside its main module. Needs the variables of module.yml, and
# `collection`, its folder.
- name: The rest of cloud.terraform works with our program
  hosts: localhost
  gather_facts: false
  vars:
    project: "{{ work }}/outputs"
    state: "{{ project }}/terraform.tfstate"
    is_first_release: "{{ (collection ~ '/plugins/inventory') is not exists }}"
  environment:
    # The role inventory_from_outputs takes no binary_path.
    PATH: "{{ work }}/bin:{{ lookup('env', 'PATH') }}"
  tasks:
    - name: Make the folders
      ansible.builtin.command: { argv: [mkdir, outputs, bin, origin], chdir: "{{ work }}" }
    - name: Put the program on PATH as terraform
      ansible.builtin.file: { src: "{{ stack }}", dest: "{{ work }}/bin/terraform", state: link }
    - name: Apply in two workspaces
      cloud.terraform.terraform:
        project_path: "{{ project }}"
        workspace: "{{ item }}"
        variables: { owner: "owner of {{ item }}", token: hunter2 }
      loop: [default, staging]

    - name: terraform_output gives all outputs
      cloud.terraform.terraform_output: { project_path: "{{ project }}", binary_path: "{{ stack }}" }
      register: run
      failed_when: run.outputs.owner.value != 'owner of default' or not run.outputs.token.sensitive
    - name: It gives one, as JSON or raw, from a state file
      cloud.terraform.terraform_output:
        state_file: "{{ state }}"
        binary_path: "{{ stack }}"
        name: token
        format: "{{ item }}"
      loop: [json, raw]
      register: run
      failed_when: run.value != 'hunter2'

    - name: The role inventory_from_outputs
      ansible.builtin.include_role: { name: cloud.terraform.inventory_from_outputs }
      when: is_first_release
      vars: &role_settings
        project_path: "{{ project }}"
        mapping_variables: { host_list: hosts, name: name, ip: ip, user: user, group: group }
    - name: The same role, which later needs the state file as well
      ansible.builtin.include_role: { name: cloud.terraform.inventory_from_outputs }
      when: not is_first_release
      vars: { <<: *role_settings, state_file: "{{ state }}" }
    - name: It has added the host
      ansible.builtin.assert:
        that: groups.nfs == ['nas'] and hostvars.nas.ansible_host == '192.0.2.9'

    - name: Commit a plan to a repository
      ansible.builtin.shell:
        chdir: "{{ work }}/origin"
        cmd: >-
          terraform plan -out=reviewed.tfplan -var owner=reviewer && git init -q &&
          git add reviewed.tfplan &&
          git -c user.name=test -c user.email=test@example.org commit -q -m Plan
    - name: The role git_plan
      ansible.builtin.include_role: { name: cloud.terraform.git_plan }
      vars:
        repo_url: "{{ work }}/origin"
        repo_dir: "{{ work }}/clone"
        plan_file: reviewed.tfplan
        terraform_options: { binary_path: "{{ stack }}", force_init: true }
    - name: It has applied the plan in the clone
      ansible.builtin.assert:
        that: applied.outputs.owner.value == 'reviewer'
      vars:
        applied: "{{ lookup('file', work ~ '/clone/terraform.tfstate') | from_json }}"

    - name: What came after 1.0.0
      when: not is_first_release
      block:
        - name: The lookup tf_output
          ansible.builtin.assert:
            that:
              - lookup(tf_output, 'owner', project_path=project, binary_path=stack) == 'owner of default'
              - lookup(tf_output, 'owner', project_path=project, binary_path=stack, workspace='staging') == 'owner of staging'
              - lookup(tf_output, state_file=state, binary_path=stack).hosts.value[0].name == 'nas'
          vars: { tf_output: cloud.terraform.tf_output }
        - name: Configure the inventory plugins
          ansible.builtin.copy:
            dest: "{{ work }}/{{ item.key }}.yml"
            content: "{{ item.value | combine({'binary_path': stack}) | to_json }}"
          loop: "{{ sources | dict2items }}"
          vars:
            sources:
              by_project:
                plugin: cloud.terraform.terraform_provider
                project_path: "{{ project }}"
              by_file:
                plugin: cloud.terraform.terraform_provider
                project_path: "{{ work }}/bin"
                state_file: "{{ state }}"
              terraform_state:
                plugin: cloud.terraform.terraform_state
                backend_type: local
                backend_config: { path: "{{ state }}" }
                search_child_modules: true
                provider_mapping: [{ provider_name: iac.invalid/iac/builtin, types: [ansible_host] }]
                hostnames: [name]
                compose: { ansible_host: variables.ansible_host }
        - name: Each finds the host
          ansible.builtin.command: { argv: [ansible-inventory, --list, -i, "{{ work }}/{{ item }}.yml"] }
          loop: [by_project, by_file, terraform_state]
          register: runs
        - ansible.builtin.assert:
            that:
              - found[0] == found[1]
              - found[0].storage.children == ['nfs'] and found[0].nfs.hosts == ['nas']
              - "'ops' in found[0]._meta.hostvars.nas.ansible_user | to_json"
              - "'192.0.2.9' in found[2]._meta.hostvars.nas.ansible_host | to_json"
          vars:
            # from_json refuses the mark that ansible-inventory puts on a plugin's text.
            texts: "{{ runs.results | map(attribute='stdout') | map('replace', '__ansible_', '') }}"
            found: "{{ texts | map('from_json') | list }}"
