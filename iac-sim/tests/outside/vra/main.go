// Drives a deployment on the simulator with the vendor's SDK, a client that this project did not
// write. Every reply is decoded into the SDK's models, and deployments are validated by them.
//
// usage: iac-sim [--log FILE] -- go run .
package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"time"

	transport "github.com/go-openapi/runtime/client"
	"github.com/go-openapi/strfmt"
	"github.com/vmware/vra-sdk-go/pkg/client/blueprint"
	"github.com/vmware/vra-sdk-go/pkg/client/blueprint_requests"
	"github.com/vmware/vra-sdk-go/pkg/client/deployment_actions"
	"github.com/vmware/vra-sdk-go/pkg/client/deployments"
	"github.com/vmware/vra-sdk-go/pkg/client/login"
	"github.com/vmware/vra-sdk-go/pkg/client/project"
	"github.com/vmware/vra-sdk-go/pkg/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func expect[T comparable](what string, got, want T) {
	if got != want {
		log.Panicf("%s is %v, want %v", what, got, want)
	}
}

func await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			log.Panicf("gave up waiting for %s", what)
		}
	}
}

func connect() *transport.Runtime {
	endpoint := must(url.Parse(os.Getenv("VRA_URL")))
	if endpoint.Hostname() != "127.0.0.1" {
		log.Fatal("this program is for the simulator only: run it under iac-sim")
	}
	api := transport.New(endpoint.Host, "", []string{"https"})
	api.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	credentials := &models.CspLoginSpecification{RefreshToken: new(os.Getenv("VRA_REFRESH_TOKEN"))}
	reply := must(login.New(api, strfmt.Default).RetrieveAuthToken(
		login.NewRetrieveAuthTokenParams().WithBody(credentials)))
	api.DefaultAuthentication = transport.BearerToken(*reply.Payload.Token)
	return api
}

// publish makes a blueprint and a version of it, and returns the request that would deploy that.
func publish(api *transport.Runtime) models.BlueprintRequest {
	projects := must(project.New(api, strfmt.Default).GetProjects(
		project.NewGetProjectsParams().WithDollarFilter(new("name eq 'platform'"))))
	projectID := *projects.Payload.Content[0].ID

	blueprints := blueprint.New(api, strfmt.Default)
	content := string(must(os.ReadFile("blueprint.yaml")))
	draft := must(blueprints.CreateBlueprintUsingPOST1(
		blueprint.NewCreateBlueprintUsingPOST1Params().
			WithBlueprint(&models.Blueprint{Name: "servers", ProjectID: projectID, Content: content}))).Payload
	expect("the draft's validity", *draft.Valid, true)
	version := must(blueprints.CreateBlueprintVersionUsingPOST1(
		blueprint.NewCreateBlueprintVersionUsingPOST1Params().WithBlueprintID(strfmt.UUID(draft.ID)).
			WithVersionRequest(&models.BlueprintVersionRequest{Version: new("1.0"), Release: true}))).Payload
	expect("the version's status", version.Status, models.BlueprintVersionStatusRELEASED)

	return models.BlueprintRequest{
		BlueprintID:      strfmt.UUID(draft.ID),
		BlueprintVersion: version.ID,
		DeploymentName:   "outside",
		ProjectID:        projectID,
		Inputs:           map[string]any{"vmCount": 2},
	}
}

func submit(requests blueprint_requests.ClientService, request models.BlueprintRequest) *models.BlueprintRequest {
	_, accepted, err := requests.CreateBlueprintRequestUsingPOST1(
		blueprint_requests.NewCreateBlueprintRequestUsingPOST1Params().WithRequest(&request))
	submitted := must(accepted, err).Payload
	await("the blueprint request", func() bool {
		reply := must(requests.GetBlueprintRequestUsingGET1(
			blueprint_requests.NewGetBlueprintRequestUsingGET1Params().WithRequestID(strfmt.UUID(submitted.ID))))
		return reply.Payload.Status == models.BlueprintRequestStatusFINISHED
	})
	return submitted
}

func addresses(deployment *models.Deployment) string {
	expect("the SDK's validation error", deployment.Validate(strfmt.Default), nil)
	byName := map[any]any{}
	for _, resource := range deployment.Resources {
		if properties := resource.Properties.(map[string]any); properties["address"] != nil {
			byName[properties["resourceName"]] = properties["address"]
		}
	}
	return fmt.Sprint(byName)
}

func main() {
	api := connect()
	requests, all := blueprint_requests.New(api, strfmt.Default), deployments.New(api, strfmt.Default)
	request := publish(api)
	request.DeploymentID = submit(requests, request).DeploymentID
	id := strfmt.UUID(request.DeploymentID)
	read := func() (*deployments.GetDeploymentByIDV3UsingGETOK, error) {
		return all.GetDeploymentByIDV3UsingGET(deployments.NewGetDeploymentByIDV3UsingGETParams().
			WithDeploymentID(id).WithExpand([]string{"resources", "lastRequest", "project"}))
	}
	expect("the addresses", addresses(must(read()).Payload), "map[node-001:10.20.0.10 node-002:10.20.0.11]")

	request.Plan, request.Inputs = true, map[string]any{"vmCount": 1, "imageName": "Windows_2025"}
	plan := must(requests.GetBlueprintResourcesPlanUsingGET1(
		blueprint_requests.NewGetBlueprintResourcesPlanUsingGET1Params().
			WithRequestID(strfmt.UUID(submit(requests, request).ID))))
	var reasons []string
	for _, resource := range plan.Payload.Resources {
		reasons = append(reasons, resource.ResourceReason)
	}
	expect("the plan", fmt.Sprint(reasons), "[READ RECREATE DELETE]")

	must(deployment_actions.New(api, strfmt.Default).SubmitDeploymentActionRequestUsingPOST2(
		deployment_actions.NewSubmitDeploymentActionRequestUsingPOST2Params().WithDeploymentID(id).
			WithActionRequest(&models.ResourceActionRequest{ActionID: "Deployment.Update", Inputs: request.Inputs})))
	await("the update", func() bool {
		return must(read()).Payload.Status == models.DeploymentStatusUPDATESUCCESSFUL
	})
	expect("the addresses", addresses(must(read()).Payload), "map[node-003:10.20.0.12]")

	must(all.DeleteDeploymentUsingDELETE2(deployments.NewDeleteDeploymentUsingDELETE2Params().WithDeploymentID(id)))
	await("the deletion", func() bool {
		_, err := read()
		_, gone := errors.AsType[*deployments.GetDeploymentByIDV3UsingGETNotFound](err)
		return gone
	})
	fmt.Println("vra-sdk-go created, planned, updated and deleted deployment", id)
}
