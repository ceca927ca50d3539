// Fits a model to points on an arc, and queries it. run.sh generates the stubs and runs this.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	pb "lowdim/v1"
)

const (
	modelID = "go-arc"
	rows    = 100
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	address := os.Getenv("LOWDIM_SERVER")
	if address == "" {
		address = "127.0.0.1:50051"
	}
	transport, err := transportOption()
	if err != nil {
		return err
	}
	connection, err := grpc.Dial(address, transport)
	if err != nil {
		return err
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if token := os.Getenv("LOWDIM_TOKEN"); token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	client := pb.NewLowdimServiceClient(connection)
	if err := fit(ctx, client); err != nil {
		return err
	}
	return query(ctx, client)
}

// transportOption reads the same variables as the command line.
func transportOption() (grpc.DialOption, error) {
	authorities, certificate := os.Getenv("LOWDIM_CA_CERT"), os.Getenv("LOWDIM_CLIENT_CERT")
	if authorities == "" && certificate == "" && os.Getenv("LOWDIM_TLS") != "1" {
		return grpc.WithInsecure(), nil
	}
	config := &tls.Config{}
	if authorities != "" {
		pem, err := os.ReadFile(authorities)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(pem)
	}
	if certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, os.Getenv("LOWDIM_CLIENT_KEY"))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return grpc.WithTransportCredentials(credentials.NewTLS(config)), nil
}

func onArc(step float64) []float32 {
	angle := math.Pi * step / rows
	return []float32{float32(math.Cos(angle)), float32(math.Sin(angle))}
}

func fit(ctx context.Context, client pb.LowdimServiceClient) error {
	dim := uint32(1)
	header := &pb.FitHeader{ModelId: modelID, Spec: &pb.Spec{Dim: &dim}, Replace: true, Wait: true}
	batch := &pb.FitBatch{} // For more rows, send several of about 1 MiB.
	for row := 0; row < rows; row++ {
		record := &pb.Record{Id: fmt.Sprint("p", row), Label: "right", Vector: onArc(float64(row))}
		if row >= rows/2 {
			record.Label = "left"
		}
		batch.Records = append(batch.Records, record)
	}

	stream, err := client.Fit(ctx)
	if err != nil {
		return err
	}
	for _, part := range []*pb.FitRequest{
		{Part: &pb.FitRequest_Header{Header: header}},
		{Part: &pb.FitRequest_Batch{Batch: batch}},
		{Part: &pb.FitRequest_Commit{Commit: &pb.FitCommit{Rows: rows}}},
	} {
		// EOF means that the server has refused, and CloseAndRecv tells why.
		if err := stream.Send(part); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	reply, err := stream.CloseAndRecv()
	if err != nil {
		return err
	}
	if reply.Job.State != pb.JobState_JOB_STATE_SUCCEEDED {
		return errors.New(reply.Job.Error.GetMessage())
	}
	return nil
}

func query(ctx context.Context, client pb.LowdimServiceClient) error {
	point := []*pb.Record{{Vector: onArc(70.2)}}
	embedded, err := client.Embed(ctx, &pb.EmbedRequest{ModelId: modelID, Records: point})
	if err != nil {
		return err
	}
	fmt.Printf("coordinate: %.3f\n", embedded.Coordinates[0].Values[0])

	classified, err := client.Classify(ctx, &pb.ClassifyRequest{ModelId: modelID, Records: point})
	if err != nil {
		return err
	}
	fmt.Println("label:", classified.Results[0].Label)

	top := uint32(2)
	found, err := client.Search(ctx, &pb.SearchRequest{ModelId: modelID, Records: point, Top: &top})
	if err != nil {
		return err
	}
	for _, hit := range found.Results[0].Hits {
		fmt.Println("hit:", hit.Id)
	}
	return nil
}
