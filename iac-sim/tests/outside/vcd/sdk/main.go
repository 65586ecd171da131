// Drives a VM's life on the simulator with the vendor's Go SDK. It takes the VCD_* variables that
// iac-sim sets, and exits with 1 at the first surprise.
package main

import (
	"fmt"
	"log"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/vmware/go-vcloud-director/v2/govcd"
	"github.com/vmware/go-vcloud-director/v2/types/v56"
)

const script = "#!/bin/sh\n[ \"$1\" = postcustomization ] && echo '<up>' > /etc/motd\n"

func main() {
	log.SetFlags(log.Lshortfile)
	client := logIn()
	org := must(client.GetOrgByName(os.Getenv("VCD_ORG")))
	vdc := must(org.GetVDCByName(os.Getenv("VCD_VDC"), false))

	vapp := must(vdc.CreateRawVApp("shop", "Carts & tills"))
	network := must(vdc.GetOrgVdcNetworkByName("app-net", false))
	must(vapp.AddOrgNetwork(&govcd.VappNetworkSettings{}, network.OrgVDCNetwork, false))

	vm := create(org, vapp)
	customizeAndStart(vm)
	resize(vm)
	useDisks(vdc, vm)
	remove(client, vapp, vm)

	fmt.Println("go-vcloud-director: the VM was created, customized, changed and deleted")
}

func logIn() *govcd.VCDClient {
	address := must(url.Parse(os.Getenv("VCD_URL")))
	expect("a server on loopback", net.ParseIP(address.Hostname()).IsLoopback(), true)
	client := govcd.NewVCDClient(*address, true)
	check(client.Authenticate(os.Getenv("VCD_USER"), os.Getenv("VCD_PASSWORD"), os.Getenv("VCD_ORG")))
	return client
}

func create(org *govcd.Org, vapp *govcd.VApp) *govcd.VM {
	template := must(must(org.GetCatalogByName("templates", false)).GetVAppTemplateByName("alma-9"))
	nics := &types.NetworkConnectionSection{NetworkConnection: []*types.NetworkConnection{
		{Network: "app-net", IsConnected: true, IPAddressAllocationMode: types.IPAllocationModePool},
	}}
	wait(vapp.AddNewVM("web", *template, nics, true))

	vm := must(vapp.GetVMByName("web", true))
	expect("the address", vm.VM.NetworkConnectionSection.NetworkConnection[0].IPAddress, "172.30.128.1")
	expect("the status", must(vm.GetStatus()), "POWERED_OFF")
	return vm
}

func customizeAndStart(vm *govcd.VM) {
	enabled := true
	section := must(vm.GetGuestCustomizationSection())
	section.Enabled, section.ComputerName, section.CustomizationScript = &enabled, "web", script
	expect("the script", must(vm.SetGuestCustomizationSection(section)).CustomizationScript, script)
	expect("customization", must(vm.GetGuestCustomizationStatus()), types.GuestCustStatusPending)

	wait(vm.PowerOn())
	expect("the status", must(vm.GetStatus()), "POWERED_ON")
	expect("customization", must(vm.GetGuestCustomizationStatus()), types.GuestCustStatusComplete)

	check(vm.AddMetadataEntryWithVisibility("tier", "front", types.MetadataStringValue, types.MetadataReadWriteVisibility, false))
	expect("the metadata", must(vm.GetMetadataByKey("tier", false)).TypedValue.Value, "front")
}

func resize(vm *govcd.VM) {
	// In the log this is a valid request that the power state refuses.
	err := vm.ChangeMemory(4096)
	expect("a refusal while it runs", err != nil && strings.Contains(err.Error(), "Stop the VM"), true)

	wait(vm.Undeploy())
	check(vm.Refresh())
	check(vm.ChangeMemory(4096))
	cpus, cores := 4, 2
	check(vm.ChangeCPUAndCoreCount(&cpus, &cores))
	check(vm.Refresh())
	expect("the memory", vm.VM.VmSpecSection.MemoryResourceMb.Configured, 4096)
	expect("the CPUs", *vm.VM.VmSpecSection.NumCpus, 4)
}

func useDisks(vdc *govcd.Vdc, vm *govcd.VM) {
	thin := true
	id := must(vm.AddInternalDisk(&types.DiskSettings{
		SizeMb: 1024, UnitNumber: 1, AdapterType: "5", ThinProvisioned: &thin, StorageProfile: vm.VM.StorageProfile,
	}))
	expect("the new disk's size", must(vm.GetInternalDiskById(id, true)).SizeMb, 1024)

	task := must(vdc.CreateDisk(&types.DiskCreateParams{Disk: &types.Disk{Name: "data", SizeMb: 512}}))
	check(task.WaitTaskCompletion())
	disk := must(vdc.GetDiskByHref(task.Task.Owner.HREF))
	attachment := &types.DiskAttachOrDetachParams{Disk: &types.Reference{HREF: disk.Disk.HREF}}
	wait(vm.AttachDisk(attachment))
	expect("the disk's VM", must(disk.AttachedVM()).Name, "web")
	wait(vm.DetachDisk(attachment))
	wait(disk.Delete())
}

func remove(client *govcd.VCDClient, vapp *govcd.VApp, vm *govcd.VM) {
	check(vapp.RemoveVM(*vm))
	_, err := client.Client.GetVMByHref(vm.VM.HREF)
	expect("403 for the deleted VM", err != nil && strings.Contains(err.Error(), "403"), true)
	wait(vapp.Undeploy())
	wait(vapp.Delete())
}

func must[T any](value T, err error) T {
	if err != nil {
		fail(err.Error())
	}
	return value
}

func check(err error) {
	if err != nil {
		fail(err.Error())
	}
}

func wait(task govcd.Task, err error) {
	if err == nil {
		err = task.WaitTaskCompletion()
	}
	if err != nil {
		fail(err.Error())
	}
}

func expect[T comparable](what string, got, want T) {
	if got != want {
		fail(fmt.Sprintf("%s: got %v, want %v", what, got, want))
	}
}

// fail reports the line that called the helper.
func fail(message string) {
	_ = log.Output(3, message)
	os.Exit(1)
}
