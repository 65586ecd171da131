# What a play sees of the stack's fleet, through either form of the inventory. It reaches no host.
- name: The inventory has every machine, and its text stays text
  hosts: localhost
  gather_facts: false
  vars:
    awkward: "{{ hostvars['web_1_3__22'] }}"
    machines: "{{ groups.platform_proxmox + groups.platform_vcd + groups.platform_vra }}"
    template: !unsafe "{{ 6 * 7 }}"
    nested: [{ block: !unsafe "{% if true %}x{% endif %}" }, !unsafe "{# gone #}"]
    lookalikes: ["no", "1:30", "0x10", "~", "2001-01-01", "", "a: b #c", "東京\x85\t\x7f"]
  tasks:
    - name: Machines are grouped by platform, tag and module
      ansible.builtin.assert:
        that:
          - groups.platform_proxmox == groups.tag_sql == groups.tag_eu_1 == ['db']
          - groups.platform_vcd == ['proxy']
          - groups.platform_vra | length == 2
          - groups.module_shop | sort == (['proxy'] + groups.platform_vra) | sort
          - groups.all | difference(machines) | sort == ['2001:db8::1', 'nas', 'web_1_3__22']
          - machines | map('extract', hostvars, 'ansible_host') | select('match', '[0-9.]+$') | unique | length == 4
    - name: Declared hosts and groups add to them
      ansible.builtin.assert:
        that:
          - groups.backed_up == ['db']
          - hostvars.db.ansible_host == hostvars.db.listen == '192.0.2.20'
          - groups.storage == ['nas'] and hostvars.nas.ansible_user == 'ops'
    - name: No value is a template, or changes its type
      ansible.builtin.assert:
        that:
          - awkward.template == awkward.shared == template
          - awkward.nested == nested
          - awkward.header.endswith('<6 * 7>')
          - awkward.lookalikes == lookalikes
          - awkward.others == [1e21, 0.5, -1, true, none, {}]
