package schema

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// conventions are databases that name their keys and times in different ways.
var conventions = map[string]sketch{
	"id and table_id": `
		people 200 id=# name=name born_on=past created_at=@ updated_at=later referred_by=>people?
		categories 15 id=# parent_id=>categories? name=name
		addresses 150 id=# person_id=>people zip=count
		companies 40 id=# size=count
		boxes 30 id=# weight
		purchases 500 id=# person_id=>people company_id=>companies box_id=>boxes category_id=>categories quantity=count created_at=@ updated_at=later
		churn 300 person_id=>people as_of=@ churned=label`,
	"TableID": `
		Customers 90 CustomerID=#a CompanyName=name Country=cat
		Employees 9 EmployeeID=# LastName=name BirthDate=past HireDate=@ ReportsTo=>Employees?
		Shippers 3 ShipperID=# CompanyName=name
		Products 77 ProductID=# SupplierID=>Suppliers UnitPrice UnitsInStock=count ReorderLevel=count
		Suppliers 29 SupplierID=# Country=cat
		OrderDetails 900 OrderID=>Orders ProductID=>Products UnitPrice Quantity=count
		Orders 400 OrderID=#gaps CustomerID=>Customers EmployeeID=>Employees OrderDate=@ RequiredDate=later ShippedDate=later ShipVia=>Shippers Late=label`,
	"singular tables": `
		Artist 50 ArtistId=# Name=name
		Album 80 AlbumId=# Title=name ArtistId=>Artist
		MediaType 5 MediaTypeId=# Name=name
		Track 300 TrackId=# AlbumId=>Album MediaTypeId=>MediaType Milliseconds=count
		Playlist 18 PlaylistId=# Name=name
		PlaylistTrack 500 PlaylistId=>Playlist TrackId=>Track
		Employee 8 EmployeeId=# ReportsTo=>Employee?
		Customer 200 CustomerId=# SupportRepId=>Employee Loyal=label
		Invoice 400 InvoiceId=# CustomerId=>Customer InvoiceDate=@ Total
		InvoiceLine 900 InvoiceLineId=# InvoiceId=>Invoice TrackId=>Track Quantity=count`,
	"prefixed columns": `
		nation 25 n_nationkey=# n_name=name
		customer 150 c_custkey=# c_nationkey=>nation c_acctbal
		supplier 40 s_suppkey=# s_nationkey=>nation s_acctbal
		part 200 p_partkey=# p_size=count
		partsupp 500 ps_partkey=>part ps_suppkey=>supplier ps_availqty=count
		orders 400 o_orderkey=#gaps o_custkey=>customer o_orderdate=@ o_urgent=label
		lineitem 900 l_orderkey=>orders l_partkey=>part l_suppkey=>supplier l_linenumber=code l_quantity=count`,
	"prefixed files": `
		acme_customers_dataset 200 customer_id=#a customer_state=cat
		acme_sellers_dataset 40 seller_id=#a seller_state=cat
		acme_products_dataset 90 product_id=#a product_weight_g
		acme_orders_dataset 400 order_id=#a customer_id=>acme_customers_dataset order_purchase_timestamp=@ order_approved_at=later order_delivered_customer_date=later late=label
		acme_order_items_dataset 600 order_id=>acme_orders_dataset order_item_id=code product_id=>acme_products_dataset seller_id=>acme_sellers_dataset shipping_limit_date=later price
		acme_order_reviews_dataset 300 review_id=#a order_id=1>acme_orders_dataset review_score=code review_creation_date=@ review_answer_timestamp=later`,
	"roles": `
		accounts 200 account_id=# opened=@ balance
		transfers 900 transfer_id=# from_account_id=>accounts to_account_id=>accounts amount timestamp=@unix
		payments 900 id=# sender=>accounts receiver=>accounts amount paid_at=@
		follows 500 src=>accounts dst=>accounts
		alerts 300 account=>accounts date=@ fraud=label`,
	"teams": `
		teams 30 team_id=# city=name
		players 200 player_id=# team_id=>teams height
		games 400 game_id=# home_team_id=>teams away_team_id=>teams game_date=@ home_win=label
		appearances 900 game_id=>games player_id=>players minutes=count`,
	"authors": `
		users 200 id=# reputation=count joined=@
		posts 500 id=# author_id=>users parent_id=>posts? last_editor_user_id=>users? posted_at=@
		likes 900 user_id=>users post_id=>posts ts=@unix
		friendships 400 user_id=>users friend_id=>users since=@
		pairs 400 user1_id=>users user2_id=>users
		labels 300 user_id=>users cutoff=@ active=label`,
	"camel case without tables": `
		movies 200 movieId=#gaps title=name good=label
		ratings 900 userId=~user movieId=>movies rating=code timestamp=@unix
		tags 500 userId=~user movieId=>movies tag=cat timestamp=@unix`,
	"marks first": `
		application 300 SK_ID_CURR=#gaps TARGET=label AMT_CREDIT CNT_CHILDREN=code
		bureau 600 SK_ID_CURR=>application SK_ID_BUREAU=#gaps DAYS_CREDIT=count
		bureau_balance 900 SK_ID_BUREAU=>bureau MONTHS_BALANCE=count STATUS=cat`,
	"another language": `
		socios 200 id_socio=# edad=count baja=label
		libros 50 id_libro=# precio
		pedidos 500 id_pedido=# id_socio=>socios id_libro=>libros fecha=@ cantidad=count`,
	"star": `
		dim_customer 200 customer_key=# segment=cat lost=label
		dim_product 60 product_key=# price
		dim_store 20 store_key=# region=cat
		fact_sales 900 customer_key=>dim_customer product_key=>dim_product store_key=>dim_store units=count sale_date=@`,
	"natural keys": `
		airports 40 iata=#a altitude
		planes 90 tailnum=#a seats=count
		airlines 15 carrier=#a name=name
		flights 900 carrier=>airlines tailnum=>planes origin=>airports dest=>airports time_hour=@ distance late=label`,
	"codes and numbers": `
		employees 300 emp_no=#gaps birth_date=past hire_date=@ left=label
		departments 9 dept_no=#a dept_name=name
		dept_emp 400 emp_no=>employees dept_no=>departments from_date=@ to_date=later
		salaries 900 emp_no=>employees salary from_date=@ to_date=later`,
	"names with spaces": `
		Stores 30 Store+ID=# Floor+Area
		Stock+Items 80 Stock+Code=#a Unit+Price
		Sales 900 Sale+No=# Store+ID=>Stores Stock+Code=>Stock+Items Sale+Date=@ Returned=label`,
	"one to one": `
		patients 300 subject_id=#gaps dob=past frail=label
		patient_details 300 subject_id=1>patients height
		admissions 500 hadm_id=#gaps subject_id=>patients admittime=@ dischtime=later
		labevents 900 row_id=# subject_id=>patients hadm_id=>admissions? itemid=>d_labitems charttime=@ valuenum
		d_labitems 40 itemid=#gaps fluid=cat`,
	"details with keys of their own": `
		studies 200 nct_id=#a start_date=@ enrollment=count
		designs 200 id=# nct_id=1>studies masking=cat date=@
		eligible 200 id=# nct_id=1>studies minimum_age=count date=@
		sponsors 40 sponsor_id=# name=name
		sponsors_studies 500 id=# nct_id=>studies sponsor_id=>sponsors date=@
		outcome 150 timestamp=@ nct_id=1>studies outcome=label`,
	"two tables with one name for their keys": `
		drivers 60 driverId=# number=count dob=past
		races 100 raceId=# round=count date=@
		results 600 resultId=# raceId=>races driverId=>drivers points=count
		sprint_results 90 resultId=# raceId=>races driverId=>drivers points=count
		task 300 driverId=>drivers date=@ wins=label`,
	"bare nouns": `
		users 200 user_id=#gaps birthyear=count joinedAt=@
		events 300 event_id=#gaps user_id=>users start_time=@ lat
		event_interest 900 user=>users event=>events invited=code timestamp=@
		user_friends 900 user=>users friend=>users
		attendance 300 user=>users timestamp=@ attends=label`,
	"bare nouns and small numbers": `
		students 200 id=# age=count passed=label
		courses 30 id=# credits=code
		teachers 15 id=# age=count
		enrolments 900 student=>students course=>courses grade=count
		lessons 300 course=>courses teacher=>teachers room=count`,
	"upper case": `
		CUSTOMER_MASTER 200 CUST_ID=#gaps REGION_CD=code LAPSED=label
		POLICY 400 POLICY_NO=#gaps CUST_ID=>CUSTOMER_MASTER EFF_DT=@ EXP_DT=later PREMIUM_AMT
		CLAIM 600 CLAIM_NO=#gaps POLICY_NO=>POLICY LOSS_DT=@ PAID_AMT`,
	"foreign keys with a mark": `
		author 100 pk=# age=count
		book 300 pk=# fk_author=>author pages=count sold=label
		loan 600 pk=# book_fk=>book loaned_on=@ returned_on=later`,
	"citations": `
		paper 300 paper_id=#gaps class_label=label
		cites 900 cited_paper_id=>paper citing_paper_id=>paper
		content 900 paper_id=>paper word_cited_id=~word`,
	"numbered ends": `
		pages 300 id=# kind=label
		links 900 id_1=>pages id_2=>pages`,
	"sensors": `
		machines 100 machineID=# model=cat age=count
		telemetry 900 datetime=@ machineID=>machines volt
		errors 300 datetime=@ machineID=>machines errorID=code
		failures 300 datetime=@ machineID=>machines failed=label`,
	"markets": `
		users 300 id=# created=@
		listings 200 id=# host_id=>users price listed_at=@
		bookings 600 id=# listing_id=>listings guest_id=>users booked_at=@ check_in=later check_out=later cancelled=label
		messages 900 id=# sender_id=>users recipient_id=>users sent_at=@ read_at=later`,
	"roles that no list has": `
		users 300 id=# age=count banned=label
		clubs 20 id=# fee
		matches 900 id=# winner_id=>users loser_id=>users referee_id=>users played_on=@
		gifts 600 donor_id=>users club_id=>clubs amount`,
	"steps": `
		customers 200 id=# age=count
		visits 900 customer_id=>customers step=@step pages=count
		task 400 customer_id=>customers step=@step buys=label`,
	"days from a start": `
		customers 200 id=# age=count days_to_pay=count
		orders 900 customer_id=>customers order_day=@step total
		task 400 customer_id=>customers cutoff_day=@step buys=label`,
	"plain numbers": `
		users 200 id=# age=count
		events 900 user_id=>users time=@step value
		posts 500 user_id=>users created=@step
		task 400 user_id=>users t=@step active=label`,
	"weeks": `
		stores 40 store_id=# size
		sales 900 store_id=>stores week=@step units=count
		task 400 store_id=>stores week=@step sells_out=label`,
	"seconds from 1970": `
		users 200 id=# signup=@unix
		events 900 user_id=>users created_utc=@unix session_time=count
		task 400 user_id=>users cutoff=@unix active=label`,
	"a snapshot": `
		users 200 id=# age=count
		logins 900 user_id=>users when=@
		task 400 user_id=>users signup_date=past snapshot_date=@ active=label`,
	"counts are no keys": `
		users 200 id=# orders=count products=count age=count gone=label
		products 30 id=# price
		orders 400 id=# user_id=>users product_id=>products num_products=count order_number=count status_id=code day=@`,
	"a list of labels": `
		customers 300 id=# age=count
		orders 900 id=# customer_id=>customers total
		train 250 id=1>customers churned=label`,
	"glued": `
		userinfo 200 userid=# age=count
		adsinfo 90 adid=# price
		visitstream 900 userid=>userinfo adid=>adsinfo viewdate=@
		searchinfo 500 searchid=# userid=>userinfo searchdate=@ isclick=label`,
	"short names": `
		user 200 uid=# age=count bad=label
		item 90 iid=# price
		click 900 uid=>user iid=>item ts=@unix`,
	"the target is pointed at and points": `
		district 70 district_id=# inhabitants
		account 300 account_id=# district_id=>district date=@
		client 350 client_id=# district_id=>district birth_date=past
		disp 350 disp_id=# client_id=1>client account_id=>account type=cat
		card 90 card_id=# disp_id=1>disp issued=@
		trans 900 trans_id=# account_id=>account date=@ amount
		loan 200 loan_id=#gaps account_id=1>account date=@ duration=count status=label`,
}

func TestKeysAndTimesAreFoundHoweverTheyAreNamed(t *testing.T) {
	for name, s := range conventions {
		t.Run(name, func(t *testing.T) {
			o := s.write(t)
			db, _ := mustRead(t, o)
			require.ElementsMatch(t, s.roles(), rolesOf(db.Encoding.Database))
			for _, table := range s.tables() {
				for i, kind := range table.kinds {
					if kind == "later" || isKey(kind) {
						require.NotContains(t, featureNames(db, table.name), table.names[i])
					}
				}
			}

			var file strings.Builder
			require.NoError(t, Write(t.Context(), &file, o))
			o.Schema = put(t, o, "schema.yaml", file.String())
			again, _ := mustRead(t, o)
			require.Equal(t, db.Encoding, again.Encoding, "the file says what was assumed")
		})
	}
}
