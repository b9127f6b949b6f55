/* Made by ./dev link-order. It puts the code of a poll together, and then that of start-up and a notice,
   so that the agent touches fewer pages. A name that is missing or out of date costs only memory and CPU. */
SECTIONS {
  .text.polling : {
    *(.text._ZL* .text._ZN32* .text._ZN5boost15* .text._ZN5boost4asio10a* .text._ZN5boost4asio10io_context1*
    .text._ZN5boost4asio11a* .text._ZN5boost4asio12async_resultINS0_15use_awaitable_tINS0_15any_io_executorEEEJFvNS_6sy*
    .text._ZN5boost4asio12async_resultINS0_15use_awaitable_tINS0_15any_io_executorEEEJFvvEEE8i*
    .text._ZN5boost4asio12experimental19awaitable_operatorso* .text._ZN5boost4asio12experimental6*
    .text._ZN5boost4asio15* .text._ZN5boost4asio17cancellation_slot1* .text._ZN5boost4asio17cancellation_slot5*
    .text._ZN5boost4asio17cancellation_slot7emplaceINS0_6detail22*
    .text._ZN5boost4asio17cancellation_slot7emplaceINS0_6detail27* .text._ZN5boost4asio18* .text._ZN5boost4asio19c*
    .text._ZN5boost4asio20* .text._ZN5boost4asio24* .text._ZN5boost4asio6detail10c* .text._ZN5boost4asio6detail11t*
    .text._ZN5boost4asio6detail12h* .text._ZN5boost4asio6detail12wait_handlerIN*
    .text._ZN5boost4asio6detail13epoll_reactor11g* .text._ZN5boost4asio6detail13epoll_reactor14*
    .text._ZN5boost4asio6detail13epoll_reactor16* .text._ZN5boost4asio6detail13epoll_reactor19*
    .text._ZN5boost4asio6detail13epoll_reactor2* .text._ZN5boost4asio6detail13epoll_reactor32*
    .text._ZN5boost4asio6detail13epoll_reactor3r* .text._ZN5boost4asio6detail13epoll_reactor8st*
    .text._ZN5boost4asio6detail14descriptor_ops1*
    .text._ZN5boost4asio6detail14io_object_implINS1_22deadline_timer_serviceINS1_18chrono_time*
    .text._ZN5boost4asio6detail14io_object_implINS1_27* .text._ZN5boost4asio6detail15awaitable_frameINS1*
    .text._ZN5boost4asio6detail15awaitable_frameIb* .text._ZN5boost4asio6detail16a*
    .text._ZN5boost4asio6detail16reactive_wait_opIN* .text._ZN5boost4asio6detail16service_registry1*
    .text._ZN5boost4asio6detail16t* .text._ZN5boost4asio6detail17a*
    .text._ZN5boost4asio6detail17executor_function4implINS1_7binder0INS0*
    .text._ZN5boost4asio6detail17executor_function4implINS1_7binder0INS1_17*
    .text._ZN5boost4asio6detail17executor_function4implINS1_7binder0IZNS1_20co_spawn_entry_poi*
    .text._ZN5boost4asio6detail17executor_function8completeINS1_7binder0INS0*
    .text._ZN5boost4asio6detail17executor_function8completeINS1_7binder0INS1_17*
    .text._ZN5boost4asio6detail17executor_function8completeINS1_7binder0IZNS1_20co_spawn_entry*
    .text._ZN5boost4asio6detail17executor_functionD* .text._ZN5boost4asio6detail17executor_functionc*
    .text._ZN5boost4asio6detail17h* .text._ZN5boost4asio6detail18c* .text._ZN5boost4asio6detail19c*
    .text._ZN5boost4asio6detail19r* .text._ZN5boost4asio6detail20a*
    .text._ZN5boost4asio6detail20cancellation_handlerINS0_12experimental6detail35parallel_grou*
    .text._ZN5boost4asio6detail20cancellation_handlerINS0_18cancellation_state4implINS0_19canc*
    .text._ZN5boost4asio6detail20cancellation_handlerINS1_22*
    .text._ZN5boost4asio6detail20cancellation_handlerINS1_27reactive_descriptor_service23react*
    .text._ZN5boost4asio6detail20cancellation_handlerINS1_29co_spawn_cancellation_handlerINS0_*
    .text._ZN5boost4asio6detail20co_spawn_entry_pointEPZNS1_20co_spawn_entry_pointINS0_15any_i*
    .text._ZN5boost4asio6detail21* .text._ZN5boost4asio6detail22a*
    .text._ZN5boost4asio6detail22deadline_timer_serviceINS1_18chrono_time_traitsINSt6chrono3_V*
    .text._ZN5boost4asio6detail27* .text._ZN5boost4asio6detail7binder1IN* .text._ZN5boost4asio6detail8op_queueINS1_1*
    .text._ZN5boost4asio6detail8op_queueINS1_7* .text._ZN5boost4asio6detail9scheduler1*
    .text._ZN5boost4asio6detail9scheduler25post_d* .text._ZN5boost4asio8* .text._ZN5boost4asio9awaitableINS0*
    .text._ZN5boost4asio9awaitableISt7* .text._ZN5boost4asio9awaitableIb* .text._ZN5boost4asio9awaitableIv*
    .text._ZN5boost4asio9execution1* .text._ZN5boost4asio9execution6detail17any_executor_base10e*
    .text._ZN5boost4asio9execution6detail17any_executor_base11*
    .text._ZN5boost4asio9execution6detail17any_executor_base13target_objectINS0_10io_context19*
    .text._ZN5boost4asio9execution6detail17any_executor_base14*
    .text._ZN5boost4asio9execution6detail17any_executor_base8equal_exINS0_10io_context19basic_*
    .text._ZN5boost4asio9execution6detail17any_executor_base8query_fnINS0_10io_context19basic_*
    .text._ZN5boost4asio9execution6detail17any_executor_base9prefer_fnINS1_12any_executorIJNS1*
    .text._ZN5boost4asio9execution6detail17any_executor_baseD* .text._ZN5boost5beast4http12basic_f*
    .text._ZN5boost5beast4http12basic_parserILb0* .text._ZN5boost5beast4http13* .text._ZN5boost5beast4http17*
    .text._ZN5boost5beast4http6detail1* .text._ZN5boost5beast4http6detail8*
    .text._ZN5boost5beast4http6parserILb0ENS1_17basic_string_bodyIcSt11char_traitsIcESaIcEEES6* .text._ZN5boost5beast7*
    .text._ZN5boost6system10error_codeC* .text._ZN5boost6system10error_codeaSINS_4asio5error12*
    .text._ZN5boost6system12* .text._ZN5boost6system6* .text._ZN5boost6systeme* .text._ZN5boost9i*
    .text._ZN8lastcall2io10B* .text._ZN8lastcall2io11R* .text._ZN8lastcall2io11sl* .text._ZN8lastcall2io11t*
    .text._ZN8lastcall2io12_GLOBAL__N_110ca* .text._ZN8lastcall2io12_GLOBAL__N_110r*
    .text._ZN8lastcall2io12_GLOBAL__N_18E* .text._ZN8lastcall2io12s* .text._ZN8lastcall2io14w* .text._ZN8lastcall2io15*
    .text._ZN8lastcall2io18t* .text._ZN8lastcall2io24* .text._ZN8lastcall2io2F* .text._ZN8lastcall2io3n*
    .text._ZN8lastcall2io4r* .text._ZN8lastcall2io5sl* .text._ZN8lastcall2io8R* .text._ZN8lastcall2io8b*
    .text._ZN8lastcall2io9p* .text._ZN8lastcall3aws8Instance10r* .text._ZN8lastcall3cli3* .text._ZN8lastcall3cli8*
    .text._ZN8lastcall4core15gate_i* .text._ZN8lastcall4core8p* .text._ZN8lastcall7L*
    .text._ZNK10__cxxabiv117__class_type_info10* .text._ZNK5boost4asio15any_io_executor6* .text._ZNK5boost4asio18*
    .text._ZNK5boost4asio6detail11timer_queueINS1_18chrono_time_traitsINSt6chrono3_V212steady_*
    .text._ZNK5boost4asio6detail20awaitable_frame_baseINS0_15any_io_executorEE15await_transfor* .text._ZNK5boost4asio9*
    .text._ZNK5boost4c* .text._ZNK5boost5beast4http12* .text._ZNK5boost5beast4http6detail11*
    .text._ZNK5boost5beast4http6detail17* .text._ZNK5boost6system1*
    .text._ZNK5boost6system6detail21system_error_category4* .text._ZNK5boost6system6detail22g* .text._ZNK8lastcall1*
    .text._ZNK8lastcall2io11* .text._ZNK8lastcall2io3Job7* .text._ZNK8lastcall3aws8Instance3*
    .text._ZNK8lastcall6daemon14M* .text._ZNK8lastcall6daemon5Agent3* .text._ZNK8lastcall6daemon5Agent7*
    .text._ZNKSt10__* .text._ZNKSt15* .text._ZNKSt19_Optional_base_implINSt6chrono10time_pointINS*
    .text._ZNKSt19_Optional_base_implINSt6chrono8* .text._ZNKSt19_Optional_base_implINSt7*
    .text._ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15*
    .text._ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE8* .text._ZNKSt7__n* .text._ZNKSt8functionIFS*
    .text._ZNKSt8functionIFvR* .text._ZNKSt9type_info14* .text._ZNKSt9type_infoe* .text._ZNSs4_Rep1* .text._ZNSs4_Rep9*
    .text._ZNSt10unique_ptrIA* .text._ZNSt11_T* .text._ZNSt11char_traitsIcE4c* .text._ZNSt11char_traitsIcE7*
    .text._ZNSt12__c* .text._ZNSt12__shared_ptrIN5boost4asio12experimental6detail20parallel_group_stateINS2_2*
    .text._ZNSt12__weak_countILN9__gnu_cxx12_Lock_policyE2EED* .text._ZNSt13__a* .text._ZNSt13runtime_errorC2ERKN*
    .text._ZNSt13runtime_errorD* .text._ZNSt14_Function_baseD*
    .text._ZNSt14__shared_countILN9__gnu_cxx12_Lock_policyE2EEC2ERKS2*
    .text._ZNSt14__shared_countILN9__gnu_cxx12_Lock_policyE2EED*
    .text._ZNSt15__allocated_ptrIN5boost4asio6detail19recycling_allocatorISt23_Sp_counted_ptr_* .text._ZNSt15__e*
    .text._ZNSt16_S* .text._ZNSt16allocator_traitsISaIPc*
    .text._ZNSt17_Function_handlerIFSt8optionalINSt6chrono10time_pointINS1_3_V212steady_clockE*
    .text._ZNSt17_Function_handlerIFvRKN8lastcall2io8ResponseEEZNS0_3aws8InstanceC4ERNS1_10Htt*
    .text._ZNSt17basic_string_viewIcSt11char_traitsIcEE1* .text._ZNSt18condition_variable4*
    .text._ZNSt19_Optional_base_implINSt6chrono10time_pointINS*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN5boost4asio12experimental6detail20parallel_group_sta*
    .text._ZNSt3mapIN8lastcall4core10NoticeKindEN* .text._ZNSt5arrayIN* .text._ZNSt6chrono3*
    .text._ZNSt6chrono5floorINS_8durationIlSt5ratioILl1ELl10* .text._ZNSt6chronos*
    .text._ZNSt6thread11_State_implINS_8_InvokerISt5tupleIJZ* .text._ZNSt6vectorIN5boost4asio6*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE10_M_d*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE12_M_constructIPKcEEvT_S8_St20f*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE13*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE14*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE5eraseEmm*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6ap*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6r*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE7_*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE7res*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE8_*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_appendEPKcm*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_createERmm*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_m*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_S*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEC2ISt*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEC4*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEi*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEpLEPKc*
    .text._ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEpLERKS4_*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJN8lastcall2io8R*
    .text._ZNSt8functionIFvN8lastcall4core8LogLevelESt17basic_string_viewIcSt11char_traitsIcEE*
    .text._ZNSt8optionalINSt6chrono10time_pointINS* .text._ZNSt9e* .text._ZSt13g* .text._ZSt14g* .text._ZSt17c*
    .text._ZSt17r* .text._ZSt30* .text._ZSt3getILm0EJN8lastcall2io8* .text._ZSt3getILm0EJNSt7*
    .text._ZSt3maxINSt6chrono8* .text._ZSt3minINSt6chrono8* .text._ZSt5clampIN* .text._ZSt7advanceIPKc* .text._ZSteqIcE*
    .text._ZThn40_N5boost4asio6detail13epoll_reactor3*
    .text._ZZN5boost4asio6detail18awaitable_async_opIFvSt5arrayImLm2EENSt15__exception_ptr13ex*
    .text._ZZN5boost4asio6detail20co_spawn_entry_pointINS0_15any_io_executorENS1_21awaitable_a*
    .text._ZZZN5boost4asio6detail20awaitable_frame_baseINS0_15any_io_executorEE15await_transfo* .text._ZdlPv*
    .text._ZdlPvm* .text._Znwm* .text.__cxa_a* .text.__cxa_b* .text.__cxa_e* .text.__cxa_f* .text.__cxa_ge*
    .text.__cxa_i* .text.__cxa_t* .text.__g* .text.curl_ge* .text.curlx_str_numbe* .text.exe* .text.oneo* .text.parsed*
    .text.startup.m* .text.str_n* .text.tzc* .text.unlikely._ZN5boost4asio6detail2*) */libc.a:_itoa.o(.text*)
    */libc.a:_strerror.o(.text*) */libc.a:bsearch.o(.text*) */libc.a:cancellation.o(.text*)
    */libc.a:cleanup_compat.o(.text*) */libc.a:clock_gettime.o(.text*) */libc.a:clone.o(.text*) */libc.a:close.o(.text*)
    */libc.a:connect.o(.text*) */libc.a:dcgettext.o(.text*) */libc.a:dcigettext.o(.text*)
    */libc.a:dl-find_object.o(.text*) */libc.a:epoll_ctl.o(.text*) */libc.a:epoll_wait.o(.text*)
    */libc.a:errlist.o(.text*) */libc.a:errno-loc.o(.text*) */libc.a:futex-internal.o(.text*) */libc.a:genops.o(.text*)
    */libc.a:ioctl.o(.text*) */libc.a:libc-start.o(.text*) */libc.a:localename.o(.text*) */libc.a:malloc.o(.text*)
    */libc.a:memcmp-avx2-movbe.o(.text*) */libc.a:memmove-avx-unaligned-erms.o(.text*) */libc.a:poll.o(.text*)
    */libc.a:pthread_cond_wait.o(.text*) */libc.a:pthread_create.o(.text*) */libc.a:pthread_mutex_lock.o(.text*)
    */libc.a:pthread_mutex_unlock.o(.text*) */libc.a:pthread_once.o(.text*) */libc.a:pthread_rwlock_rdlock.o(.text*)
    */libc.a:pthread_rwlock_unlock.o(.text*) */libc.a:recv.o(.text*) */libc.a:send.o(.text*) */libc.a:socket.o(.text*)
    */libc.a:stpcpy-avx2.o(.text*) */libc.a:strchrnul-avx2.o(.text*) */libc.a:strcmp-avx2.o(.text*)
    */libc.a:strlen-avx2.o(.text*) */libc.a:strops.o(.text*) */libc.a:timerfd_settime.o(.text*)
    */libc.a:tsearch.o(.text*) */libc.a:vfprintf-internal.o(.text*) */libc.a:vsnprintf.o(.text*)
    */libc.a:vsnprintf_chk.o(.text*) */libgcc_eh.a:unwind-c.o(.text*) */libgcc_eh.a:unwind-dw2-fde-dip.o(.text*)
    */libgcc_eh.a:unwind-dw2.o(.text*)
  }
  .text.common : {
    *(.text.ASN1_A* .text.ASN1_BIT_STRING_f* .text.ASN1_BIT_STRING_i* .text.ASN1_BIT_STRING_n* .text.ASN1_F*
    .text.ASN1_I* .text.ASN1_O* .text.ASN1_PRINTABLE_i* .text.ASN1_SE* .text.ASN1_STRING_cm* .text.ASN1_STRING_f*
    .text.ASN1_STRING_g* .text.ASN1_STRING_l* .text.ASN1_STRING_n* .text.ASN1_STRING_s* .text.ASN1_STRING_t*
    .text.ASN1_TI* .text.ASN1_TYPE_n* .text.ASN1_TYPE_set* .text.ASN1_g* .text.ASN1_item_d2i* .text.ASN1_item_d2i_e*
    .text.ASN1_item_e* .text.ASN1_item_f* .text.ASN1_item_i* .text.ASN1_item_n* .text.ASN1_m* .text.ASN1_o*
    .text.ASN1_p* .text.ASN1_tag2b* .text.ASYNC_W* .text.AUT* .text.BAS* .text.BIO* .text.BN_C* .text.BN_MONT_CTX_c*
    .text.BN_MONT_CTX_f* .text.BN_MONT_CTX_i* .text.BN_MONT_CTX_n* .text.BN_ab* .text.BN_ad* .text.BN_bi* .text.BN_bn2b*
    .text.BN_c* .text.BN_div* .text.BN_du* .text.BN_f* .text.BN_i* .text.BN_mod_add_* .text.BN_mod_m* .text.BN_mul*
    .text.BN_n* .text.BN_set_n* .text.BN_set_w* .text.BN_t* .text.BN_uc* .text.BN_v* .text.BN_z* .text.BUF*
    .text.BUS_MA* .text.CONF_p* .text.CRL* .text.CRY* .text.Cur* .text.DHX* .text.DH_d* .text.ECDS* .text.EC_GF*
    .text.EC_GROUP_co* .text.EC_GROUP_d* .text.EC_GROUP_f* .text.EC_GROUP_get0* .text.EC_GROUP_get_a*
    .text.EC_GROUP_get_curve_* .text.EC_GROUP_get_f* .text.EC_GROUP_get_p* .text.EC_GROUP_new_b* .text.EC_GROUP_o*
    .text.EC_GROUP_set_a* .text.EC_GROUP_set_curve_* .text.EC_GROUP_set_s* .text.EC_KEY_O* .text.EC_KEY_ca*
    .text.EC_KEY_f* .text.EC_KEY_get* .text.EC_KEY_new_* .text.EC_KEY_o* .text.EC_KEY_set_g* .text.EC_KEY_u* .text.EC_P*
    .text.EC_d* .text.EC_p* .text.EDI* .text.ERR* .text.EVP* .text.GENERAL_NAMES* .text.GENERAL_NAME_i* .text.HKD*
    .text.HMA* .text.INT* .text.NAME_CONSTRAINTS_f* .text.OBJ* .text.OPE* .text.OSSL_D* .text.OSSL_EC*
    .text.OSSL_ERR_STATE_n* .text.OSSL_LIB_CTX_s* .text.OSSL_P* .text.OSSL_STA* .text.OSSL_d* .text.OTHERNAME_i*
    .text.Ope* .text.PACKET_a* .text.PACKET_copy_bytes .text.PACKET_get_1 .text.PACKET_get_bytes
    .text.PACKET_get_length_prefixed_1 .text.PACKET_get_length_prefixed_2 .text.PACKET_get_n* .text.PEM* .text.Pri*
    .text.RAN* .text.REC* .text.RSA_d* .text.RSA_f* .text.SHA* .text.SSL_COM* .text.SSL_CONF_CTX_fr* .text.SSL_CTX_c*
    .text.SSL_CTX_f* .text.SSL_CTX_get_c* .text.SSL_CTX_n* .text.SSL_CTX_r* .text.SSL_CTX_ses* .text.SSL_CTX_set_ce*
    .text.SSL_CTX_set_ciphers* .text.SSL_CTX_set_default_r* .text.SSL_CTX_set_o* .text.SSL_CTX_set_p*
    .text.SSL_CTX_set_v* .text.SSL_CTX_up* .text.SSL_S* .text.SSL_c* .text.SSL_d* .text.SSL_f* .text.SSL_g* .text.SSL_i*
    .text.SSL_n* .text.SSL_rea* .text.SSL_set0_r* .text.SSL_set0_w* .text.SSL_set_a* .text.SSL_set_co* .text.SSL_set_e*
    .text.SSL_set_s* .text.SSL_sh* .text.SSL_v* .text.SSL_wa* .text.SSL_write* .text.Sub* .text.TLS_c* .text.UIN*
    .text.UTF* .text.WPA* .text.X509V3_EXT_d* .text.X509V3_EXT_g* .text.X509V3_get_d* .text.X509_ALGOR_f*
    .text.X509_ALGOR_g* .text.X509_ALGOR_i* .text.X509_ALGOR_n* .text.X509_CE* .text.X509_CI* .text.X509_CRL_f*
    .text.X509_E* .text.X509_I* .text.X509_LOOKUP_c* .text.X509_LOOKUP_fi* .text.X509_LOOKUP_n* .text.X509_NAME_ENTRI*
    .text.X509_NAME_ENTRY_f* .text.X509_NAME_ENTRY_i* .text.X509_NAME_ENTRY_n* .text.X509_NAME_c* .text.X509_NAME_i*
    .text.X509_O* .text.X509_PKEY_f* .text.X509_PUBKEY_f* .text.X509_PUBKEY_g* .text.X509_PUBKEY_i* .text.X509_PUR*
    .text.X509_S* .text.X509_T* .text.X509_V* .text.X509_a* .text.X509_c* .text.X509_d* .text.X509_f* .text.X509_g*
    .text.X509_i* .text.X509_load_cert_c* .text.X509_n* .text.X509_policy_t* .text.X509_s* .text.X509_t* .text.X509_u*
    .text.X509_verify_cert* .text.X509v3_get_ext* .text.X509v3_get_ext_c* .text.ZIN* .text.ZUI* .text._ZL* .text._ZN32*
    .text._ZN3C* .text._ZN3fmt2v916* .text._ZN3fmt2v919basic_memory_bufferIc* .text._ZN3fmt2v92*
    .text._ZN3fmt2v96detail10* .text._ZN3fmt2v96detail11format_uintILj4* .text._ZN3fmt2v96detail11p*
    .text._ZN3fmt2v96detail11u* .text._ZN3fmt2v96detail12c* .text._ZN3fmt2v96detail12s* .text._ZN3fmt2v96detail12w*
    .text._ZN3fmt2v96detail13specs_checkerINS1_13specs_handlerIcEEE2*
    .text._ZN3fmt2v96detail13specs_checkerINS1_21dynamic_specs_handlerINS0_26basic_format_pars*
    .text._ZN3fmt2v96detail14f* .text._ZN3fmt2v96detail14write_i* .text._ZN3fmt2v96detail15do_c*
    .text._ZN3fmt2v96detail17c* .text._ZN3fmt2v96detail18* .text._ZN3fmt2v96detail2* .text._ZN3fmt2v96detail4*
    .text._ZN3fmt2v96detail5v* .text._ZN3fmt2v96detail5writeIcNS0_8appenderEE*
    .text._ZN3fmt2v96detail5writeIcNS0_8appenderEi* .text._ZN3fmt2v96detail5writeIcNS0_8appenderEx*
    .text._ZN3fmt2v96detail5writeIcNS0_8appenderEy* .text._ZN3fmt2v96detail6bu* .text._ZN3fmt2v96detail6f*
    .text._ZN3fmt2v96detail7g* .text._ZN3fmt2v96detail8c* .text._ZN3fmt2v97* .text._ZN3fmt2v99* .text._ZN4p*
    .text._ZN4toml2v31* .text._ZN4toml2v34impl11utf8_readerISt17basic_string_viewIcSt11char_traitsIcEEED*
    .text._ZN4toml2v34impl16* .text._ZN4toml2v34impl9impl_noex6parser18u* .text._ZN4toml2v34nod*
    .text._ZN4toml2v34noex12* .text._ZN4toml2v35tableC* .text._ZN4toml2v35tableD2* .text._ZN5* .text._ZN8lastcall1*
    .text._ZN8lastcall2io1* .text._ZN8lastcall2io2* .text._ZN8lastcall2io3Bus14* .text._ZN8lastcall2io3Bus4*
    .text._ZN8lastcall2io3Bus7c* .text._ZN8lastcall2io3Bus9* .text._ZN8lastcall2io3TlsC2EO* .text._ZN8lastcall2io3TlsD*
    .text._ZN8lastcall2io3U* .text._ZN8lastcall2io3a* .text._ZN8lastcall2io3n* .text._ZN8lastcall2io4*
    .text._ZN8lastcall2io5C* .text._ZN8lastcall2io5R* .text._ZN8lastcall2io5S* .text._ZN8lastcall2io5l*
    .text._ZN8lastcall2io5sl* .text._ZN8lastcall2io5sp* .text._ZN8lastcall2io5storeEPZNS0_5storeINS_4core6*
    .text._ZN8lastcall2io5storeEPZNS0_5storeINS_6ResultINS0* .text._ZN8lastcall2io5storeEPZNS0_5storeINS_6ResultINS_3*
    .text._ZN8lastcall2io5storeEPZNS0_5storeINS_6ResultINS_7*
    .text._ZN8lastcall2io5storeEPZNS0_5storeINS_6ResultISt6vectorINSt*
    .text._ZN8lastcall2io5storeEPZNS0_5storeISt8optionalIN* .text._ZN8lastcall2io5storeI* .text._ZN8lastcall2io6M*
    .text._ZN8lastcall2io6e* .text._ZN8lastcall2io6gatherEPZNS0_6gatherINS_4* .text._ZN8lastcall2io6gatherINS_4*
    .text._ZN8lastcall2io6i* .text._ZN8lastcall2io6unlessEPZNS0_6unlessINS_6ResultINS0*
    .text._ZN8lastcall2io6unlessEPZNS0_6unlessINS_6ResultINS_3aws1*
    .text._ZN8lastcall2io6unlessEPZNS0_6unlessINS_6ResultINS_3aws8*
    .text._ZN8lastcall2io6unlessEPZNS0_6unlessINS_6ResultIS* .text._ZN8lastcall2io6unlessEPZNS0_6unlessIS*
    .text._ZN8lastcall2io6unlessI* .text._ZN8lastcall2io6withinEPZNS0_6withinINS0_8*
    .text._ZN8lastcall2io6withinEPZNS0_6withinINS_3aws11* .text._ZN8lastcall2io6withinEPZNS0_6withinINS_3aws8*
    .text._ZN8lastcall2io6withinEPZNS0_6withinIS* .text._ZN8lastcall2io7CommandC2EO* .text._ZN8lastcall2io7CommandD*
    .text._ZN8lastcall2io7P* .text._ZN8lastcall2io7RequestC2EO* .text._ZN8lastcall2io7RequestD* .text._ZN8lastcall2io7m*
    .text._ZN8lastcall2io7systemd6* .text._ZN8lastcall2io7systemd7* .text._ZN8lastcall2io7systemd8*
    .text._ZN8lastcall2io8* .text._ZN8lastcall2io9FileCacheINS0* .text._ZN8lastcall2io9FileCacheINS_6ResultIS*
    .text._ZN8lastcall2io9f* .text._ZN8lastcall2io9i* .text._ZN8lastcall2io9l* .text._ZN8lastcall2io9o*
    .text._ZN8lastcall2io9p* .text._ZN8lastcall2io9r* .text._ZN8lastcall3aws1* .text._ZN8lastcall3aws3A*
    .text._ZN8lastcall3aws4* .text._ZN8lastcall3aws6* .text._ZN8lastcall3aws8* .text._ZN8lastcall3aws9*
    .text._ZN8lastcall3cli11l* .text._ZN8lastcall3cli12_GLOBAL__N_16* .text._ZN8lastcall3cli12m*
    .text._ZN8lastcall3cli13Si* .text._ZN8lastcall3cli20* .text._ZN8lastcall3cli3* .text._ZN8lastcall3cli8*
    .text._ZN8lastcall3l* .text._ZN8lastcall4c* .text._ZN8lastcall4failIJE* .text._ZN8lastcall4failIJN*
    .text._ZN8lastcall4j* .text._ZN8lastcall4n* .text._ZN8lastcall5drill12_GLOBAL__N_110*
    .text._ZN8lastcall5drill12_GLOBAL__N_13* .text._ZN8lastcall5drill12_GLOBAL__N_19c*
    .text._ZN8lastcall5drill12_GLOBAL__N_19sc* .text._ZN8lastcall5drill13* .text._ZN8lastcall5drill8*
    .text._ZN8lastcall5drill9* .text._ZN8lastcall6R* .text._ZN8lastcall6config10*
    .text._ZN8lastcall6config12_GLOBAL__N_110* .text._ZN8lastcall6config12_GLOBAL__N_114*
    .text._ZN8lastcall6config12_GLOBAL__N_16Reader3* .text._ZN8lastcall6config12_GLOBAL__N_16Reader6*
    .text._ZN8lastcall6config12_GLOBAL__N_16e* .text._ZN8lastcall6config12_GLOBAL__N_17* .text._ZN8lastcall6config12c*
    .text._ZN8lastcall6config13n* .text._ZN8lastcall6config16* .text._ZN8lastcall6config17* .text._ZN8lastcall6config3*
    .text._ZN8lastcall6config4* .text._ZN8lastcall6config6* .text._ZN8lastcall6config7r* .text._ZN8lastcall6config8*
    .text._ZN8lastcall6da* .text._ZN8lastcall6docker6EngineC* .text._ZN8lastcall6docker7StopperC*
    .text._ZN8lastcall6report10P* .text._ZN8lastcall6report11* .text._ZN8lastcall6report12_GLOBAL__N_17t*
    .text._ZN8lastcall6report13p* .text._ZN8lastcall6report15WorkloadSummaryC2EO*
    .text._ZN8lastcall6report15WorkloadSummaryD* .text._ZN8lastcall6report16* .text._ZN8lastcall6report6C*
    .text._ZN8lastcall6report7* .text._ZN8lastcall6report8SnapshotD* .text._ZN8lastcall6report9* .text._ZN8lastcall7F*
    .text._ZN8lastcall7L* .text._ZN8lastcall7r* .text._ZN8lastcall7t* .text._ZN8lastcall8workload10D*
    .text._ZN8lastcall8workload10containers12_GLOBAL__N_110Containers5*
    .text._ZN8lastcall8workload10containers12_GLOBAL__N_110Containers7*
    .text._ZN8lastcall8workload10containers12_GLOBAL__N_112c* .text._ZN8lastcall8workload10containers12_GLOBAL__N_16*
    .text._ZN8lastcall8workload10containers7TrackerC*
    .text._ZN8lastcall8workload10kubernetes12_GLOBAL__N_110Kubernetes4*
    .text._ZN8lastcall8workload10kubernetes12_GLOBAL__N_110Kubernetes5*
    .text._ZN8lastcall8workload10kubernetes12_GLOBAL__N_110Kubernetes7*
    .text._ZN8lastcall8workload10kubernetes12_GLOBAL__N_111s* .text._ZN8lastcall8workload10kubernetes12_GLOBAL__N_16*
    .text._ZN8lastcall8workload10kubernetes7OwnNode8* .text._ZN8lastcall8workload10kubernetes7OwnNodeC*
    .text._ZN8lastcall8workload10kubernetes8* .text._ZN8lastcall8workload11allocations12_GLOBAL__N_111Allocations5*
    .text._ZN8lastcall8workload11allocations12_GLOBAL__N_111Allocations7*
    .text._ZN8lastcall8workload11allocations12_GLOBAL__N_111Allocations8* .text._ZN8lastcall8workload11allocations13*
    .text._ZN8lastcall8workload11allocations7OwnNodeC* .text._ZN8lastcall8workload11allocations8S*
    .text._ZN8lastcall8workload11c* .text._ZN8lastcall8workload11d*
    .text._ZN8lastcall8workload13load_balancer12_GLOBAL__N_112*
    .text._ZN8lastcall8workload13load_balancer12_GLOBAL__N_16* .text._ZN8lastcall8workload13load_balancer16*
    .text._ZN8lastcall8workload3ecs12_GLOBAL__N_13Ecs5* .text._ZN8lastcall8workload3ecs12_GLOBAL__N_13Ecs7*
    .text._ZN8lastcall8workload3ecs12_GLOBAL__N_13Ecs8* .text._ZN8lastcall8workload3ecs13*
    .text._ZN8lastcall8workload5h* .text._ZN8lastcall8workload5units10UnitFinderC*
    .text._ZN8lastcall8workload5units12_GLOBAL__N_15Units5* .text._ZN8lastcall8workload5units12_GLOBAL__N_15Units7*
    .text._ZN8lastcall8workload5units12_GLOBAL__N_16* .text._ZN8lastcall8workload5units8* .text._ZN8lastcall8workload7*
    .text._ZN8lastcall8workload8* .text._ZN8lastcall9* .text._ZN9__gnu_cxx5__ops10_Iter_predIZN3CLI6detail5*
    .text._ZNK10* .text._ZNK12_GLOBAL__N_122* .text._ZNK2* .text._ZNK3CLI3* .text._ZNK3CLI6*
    .text._ZNK3fmt2v917basic_format_argsINS0_20basic_format_contextINS0_8appenderEcEEE3* .text._ZNK3fmt2v99*
    .text._ZNK4p* .text._ZNK4toml2v34impl11* .text._ZNK4toml2v35table4* .text._ZNK5boost4asio1*
    .text._ZNK5boost4asio6detail11timer_queueINS1_18chrono_time_traitsINSt6chrono3_V212steady_*
    .text._ZNK5boost4asio6detail20awaitable_frame_baseINS0_15any_io_executorEE15await_transfor* .text._ZNK5boost4asio9*
    .text._ZNK5boost4c* .text._ZNK5boost4j* .text._ZNK5boost5* .text._ZNK5boost6* .text._ZNK8lastcall1*
    .text._ZNK8lastcall2io11* .text._ZNK8lastcall2io16* .text._ZNK8lastcall2io3* .text._ZNK8lastcall2io5*
    .text._ZNK8lastcall2io8T* .text._ZNK8lastcall3* .text._ZNK8lastcall4core10* .text._ZNK8lastcall4core11*
    .text._ZNK8lastcall4core12D* .text._ZNK8lastcall4core12_GLOBAL__N_111S* .text._ZNK8lastcall4core6A*
    .text._ZNK8lastcall4core6Window12* .text._ZNK8lastcall4core6Window6* .text._ZNK8lastcall4core6Window7*
    .text._ZNK8lastcall4core8* .text._ZNK8lastcall6* .text._ZNK8lastcall7B* .text._ZNK8lastcall7F*
    .text._ZNK8lastcall7L* .text._ZNK8lastcall8workload10containers1* .text._ZNK8lastcall8workload10containers8*
    .text._ZNK8lastcall8workload10kubernetes12_GLOBAL__N_110Kubernetes6* .text._ZNK8lastcall8workload11a*
    .text._ZNK8lastcall8workload13* .text._ZNK8lastcall8workload3ecs12_GLOBAL__N_13Ecs6* .text._ZNK8lastcall8workload5h*
    .text._ZNK8lastcall8workload5units12* .text._ZNK8lastcall8workload5units8* .text._ZNK8lastcall9* .text._ZNKR*
    .text._ZNKSt10* .text._ZNKSt13__a* .text._ZNKSt14_* .text._ZNKSt15* .text._ZNKSt17b*
    .text._ZNKSt17reference_wrapperIZN8lastcall2io1* .text._ZNKSt17reference_wrapperIZN8lastcall4core11*
    .text._ZNKSt17reference_wrapperIZN8lastcall4core2* .text._ZNKSt19_* .text._ZNKSt3mapIN* .text._ZNKSt3s*
    .text._ZNKSt4lessINS* .text._ZNKSt4lessISt1* .text._ZNKSt5ctypeIcE10do_tolowerEc* .text._ZNKSt5ctypeIwE1*
    .text._ZNKSt5dequeIN* .text._ZNKSt6c* .text._ZNKSt6locale2* .text._ZNKSt6ranges10* .text._ZNKSt6ranges8*
    .text._ZNKSt6ranges9* .text._ZNKSt6vectorIN8lastcall4core1* .text._ZNKSt6vectorIN8lastcall4core6N*
    .text._ZNKSt6vectorINS* .text._ZNKSt6vectorISt4pairINS* .text._ZNKSt7__cxx1112* .text._ZNKSt7__n*
    .text._ZNKSt8_Rb_treeIN8*
    .text._ZNKSt8_Rb_treeINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4pairIKS5_N8la*
    .text._ZNKSt8_Rb_treeINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4pairIKS5_NS*
    .text._ZNKSt8_Rb_treeINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4pairIKS5_S* .text._ZNKSt8_Rb_treeISt1*
    .text._ZNKSt8functionIFN5* .text._ZNKSt8functionIFS* .text._ZNKSt8functionIFbR* .text._ZNKSt8functionIFv*
    .text._ZNKSt9type_info14* .text._ZNKSt9type_infoe* .text._ZNO* .text._ZNSo6* .text._ZNSs4_Rep1* .text._ZNSs4_Rep9*
    .text._ZNSt10* .text._ZNSt11* .text._ZNSt12_D* .text._ZNSt12_V* .text._ZNSt12__c* .text._ZNSt12__s*
    .text._ZNSt12__w* .text._ZNSt13__a* .text._ZNSt13runtime_errorC2ERKN* .text._ZNSt13runtime_errorD* .text._ZNSt13s*
    .text._ZNSt14* .text._ZNSt15_* .text._ZNSt15basic_streambufIcSt11char_traitsIcEE6xsp* .text._ZNSt16_S*
    .text._ZNSt16a* .text._ZNSt17_Function_handlerIFN5* .text._ZNSt17_Function_handlerIFN8lastcall2*
    .text._ZNSt17_Function_handlerIFN8lastcall6ResultINS0_2*
    .text._ZNSt17_Function_handlerIFN8lastcall6ResultINS0_7SuccessEEERNS0_6config6ConfigERKN5b*
    .text._ZNSt17_Function_handlerIFN8lastcall6ResultINS0_7SuccessEEERNS0_6config6ConfigERKNSt*
    .text._ZNSt17_Function_handlerIFN8lastcall6ResultINS0_7SuccessEEEv*
    .text._ZNSt17_Function_handlerIFN8lastcall6ResultIS* .text._ZNSt17_Function_handlerIFN8lastcall6r*
    .text._ZNSt17_Function_handlerIFNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEPKN3CL*
    .text._ZNSt17_Function_handlerIFNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEERS5_EN*
    .text._ZNSt17_Function_handlerIFNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEvEN*
    .text._ZNSt17_Function_handlerIFNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEvEZN3C*
    .text._ZNSt17_Function_handlerIFS* .text._ZNSt17_Function_handlerIFbRKN8lastcall4*
    .text._ZNSt17_Function_handlerIFbRKS* .text._ZNSt17_Function_handlerIFbv*
    .text._ZNSt17_Function_handlerIFvRKN8lastcall2io8ResponseEEZNS0_3aws8InstanceC4ERNS1_10Htt*
    .text._ZNSt17_Function_handlerIFvRKN8lastcall6ResultINS0_7SuccessEEEEZNS0_6daemon7StorageC*
    .text._ZNSt17_Function_handlerIFvRKN8lastcall6ResultINS0_7SuccessEEEEZNS0_6daemon9StateFil*
    .text._ZNSt17_Function_handlerIFvRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEZN*
    .text._ZNSt17_Function_handlerIFvRKS*
    .text._ZNSt17_Function_handlerIFvbEZN8lastcall6daemon5Agent14start_servicesEvEUlbE0_E9*
    .text._ZNSt17_Function_handlerIFvv* .text._ZNSt17_R*
    .text._ZNSt17_Temporary_bufferIN9__gnu_cxx17__normal_iteratorIPS* .text._ZNSt17b* .text._ZNSt18c*
    .text._ZNSt19_Optional_base_implIN8lastcall3* .text._ZNSt19_Optional_base_implIN8lastcall4c*
    .text._ZNSt19_Optional_base_implIN8lastcall6ResultINS0_2* .text._ZNSt19_Optional_base_implIN8lastcall6ResultINS0_3*
    .text._ZNSt19_Optional_base_implIN8lastcall6ResultINS0_7* .text._ZNSt19_Optional_base_implIN8lastcall6ResultINSt*
    .text._ZNSt19_Optional_base_implIN8lastcall6ResultISt6vectorINSt* .text._ZNSt19_Optional_base_implIN8lastcall6d*
    .text._ZNSt19_Optional_base_implIN8lastcall6r* .text._ZNSt19_Optional_base_implIN8lastcall9*
    .text._ZNSt19_Optional_base_implINS* .text._ZNSt19_Optional_base_implISt6* .text._ZNSt20bac* .text._ZNSt22*
    .text._ZNSt23_Rb_tree_const_iteratorIN* .text._ZNSt23_Rb_tree_const_iteratorISt4pairIKN8*
    .text._ZNSt23_Rb_tree_const_iteratorISt4pairIKNSt7__cxx1112basic_stringIcSt11char_traitsIc*
    .text._ZNSt23_Sp_counted_ptr_inplaceIKN8lastcall4core15PersistentStateESaIvELN9__gnu_cxx12*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN5*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io10AsyncEventESaIvELN9__gnu_cxx12_Lock_po*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io12_GLOBAL__N_15Multi6*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io13BackgroundJob6SharedESaIvELN9__gnu_cxx*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io3Bus10ConnectionESaIvELN9__gnu_cxx12_Loc*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io3Job7ControlESaIvELN9__gnu_cxx12_Lock_po*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io4Pipe4ImplESaIvELN9__gnu_cxx12_Lock_poli*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io5*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io9FileCacheINS0_6ResultISt10shared_ptrINS*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall2io9FileCacheINS1*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall6ResultINS0_7SuccessEEESaIvELN9__gnu_cxx12_*
    .text._ZNSt23_Sp_counted_ptr_inplaceIN8lastcall6da* .text._ZNSt23_Sp_counted_ptr_inplaceINSt10filesystem7__cxx114*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall2io12_GLOBAL__N_16CaFile4CopyEE*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall6ResultINS1_2io2FdEEEESaIvELN9_*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall6ResultINS1_2io7CommandEEEESaIv*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall6ResultINS1_7SuccessEEEESaIvELN*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall6ResultIS0_INS1_4core15Persiste*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall6ResultISt10shared_ptrINS1_2io2*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall6ResultISt6vectorINS1_4core6Scr*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall6report11ConfigStateEESaIvELN9_*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIN8lastcall6report9HostCheckEESaIvELN9__gn*
    .text._ZNSt23_Sp_counted_ptr_inplaceISt8optionalIbESaIvELN9__gnu_cxx12_Lock_policyE2EE10* .text._ZNSt24*
    .text._ZNSt3_V21* .text._ZNSt3_V22* .text._ZNSt3a* .text._ZNSt3mapIN8lastcall4core1*
    .text._ZNSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEES* .text._ZNSt3mapIS* .text._ZNSt3setIN8*
    .text._ZNSt3setINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4lessIS5_ESaIS5_EE6i* .text._ZNSt3setIP*
    .text._ZNSt4pairIK* .text._ZNSt4pairIN8lastcall4* .text._ZNSt4pairINS* .text._ZNSt5arrayIN* .text._ZNSt5c*
    .text._ZNSt5dequeIN8* .text._ZNSt5dequeINSt10filesystem7__cxx114pathESaIS2_EE12*
    .text._ZNSt5dequeINSt10filesystem7__cxx114pathESaIS2_EE5* .text._ZNSt5dequeINSt10filesystem7__cxx114pathESaIS2_EED*
    .text._ZNSt5m* .text._ZNSt6c* .text._ZNSt6l* .text._ZNSt6t* .text._ZNSt6vectorIN3CLI10ConfigItemESaIS1_EED*
    .text._ZNSt6vectorIN3CLI9* .text._ZNSt6vectorIN5boost4asio6*
    .text._ZNSt6vectorIN5boost4asio9awaitableIN8lastcall4core6AnswerENS1_15any_io_executorEEES*
    .text._ZNSt6vectorIN5boost4asio9awaitableIv* .text._ZNSt6vectorIN8lastcall4core10NoticeKindESaIS2_EEC*
    .text._ZNSt6vectorIN8lastcall4core10NoticeKindESaIS2_EEaSEO* .text._ZNSt6vectorIN8lastcall4core10NoticeV*
    .text._ZNSt6vectorIN8lastcall4core13LifecycleHookESaIS2_EEC*
    .text._ZNSt6vectorIN8lastcall4core13LifecycleHookESaIS2_EED* .text._ZNSt6vectorIN8lastcall4core13W*
    .text._ZNSt6vectorIN8lastcall4core14* .text._ZNSt6vectorIN8lastcall4core4ItemESaIS2_EEC*
    .text._ZNSt6vectorIN8lastcall4core4ItemESaIS2_EED* .text._ZNSt6vectorIN8lastcall4core4ItemESaIS2_EEa*
    .text._ZNSt6vectorIN8lastcall4core4WaitESaIS2_EED* .text._ZNSt6vectorIN8lastcall4core6*
    .text._ZNSt6vectorIN8lastcall4core7ProblemESaIS2_EEC* .text._ZNSt6vectorIN8lastcall4core7ProblemESaIS2_EED*
    .text._ZNSt6vectorIN8lastcall5* .text._ZNSt6vectorIN8lastcall6*
    .text._ZNSt6vectorINSt10filesystem7__cxx114pathESaIS2_EED*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE12emplace_b*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE14*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE15*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE17*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE4*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE5*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE6i*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE7*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE8*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE9*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EEC*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EED*
    .text._ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EEa* .text._ZNSt6vectorIPN3*
    .text._ZNSt6vectorIPc* .text._ZNSt6vectorISt10shared_ptrIN8* .text._ZNSt6vectorISt10unique_ptrIN8*
    .text._ZNSt6vectorISt17basic_string_viewIcSt11char_traitsIcEESaIS3_EE19*
    .text._ZNSt6vectorISt17basic_string_viewIcSt11char_traitsIcEESaIS3_EEC*
    .text._ZNSt6vectorISt4pairINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEES6_ESaIS7_E* .text._ZNSt6vectorISt7*
    .text._ZNSt6vectorISt8optionalIN8lastcall4core6* .text._ZNSt6vectorISt8w* .text._ZNSt6vectorIh* .text._ZNSt7*
    .text._ZNSt8_Rb_treeIN4toml2v33keyESt4pairIKS2_St10unique_ptrINS1_4nodeESt14default_delete*
    .text._ZNSt8_Rb_treeIN8lastcall3aws3elb6TargetES3_St9_IdentityIS3_ESt4lessIS3_ESaIS3_EE8*
    .text._ZNSt8_Rb_treeIN8lastcall3aws3elb6TargetES3_St9_IdentityIS3_ESt4lessIS3_ESaIS3_EED*
    .text._ZNSt8_Rb_treeIN8lastcall3aws3elb6TargetESt4pairIKS3_NSt7__cxx1112basic_stringIcSt11*
    .text._ZNSt8_Rb_treeIN8lastcall4core10NoticeKindES2_St9_IdentityIS2_ESt4lessIS2_ESaIS2_EE1*
    .text._ZNSt8_Rb_treeIN8lastcall4core10NoticeKindES2_St9_IdentityIS2_ESt4lessIS2_ESaIS2_EE2*
    .text._ZNSt8_Rb_treeIN8lastcall4core10NoticeKindES2_St9_IdentityIS2_ESt4lessIS2_ESaIS2_EED*
    .text._ZNSt8_Rb_treeIN8lastcall4core10NoticeKindESt4pairIKS2_NS0_6*
    .text._ZNSt8_Rb_treeIN8lastcall4core10NoticeKindESt4pairIKS2_St1*
    .text._ZNSt8_Rb_treeIN8lastcall4core10NoticeKindESt4pairIKS2_St7variantIJNS1_5event4TickEN*
    .text._ZNSt8_Rb_treeIN8lastcall4core10NoticeKindESt4pairIKS2_i* .text._ZNSt8_Rb_treeIN8lastcall4core5*
    .text._ZNSt8_Rb_treeIN8lastcall4core6SerialESt4pairIKS2_NS1_13StageProgressEESt10_Select1s*
    .text._ZNSt8_Rb_treeIN8lastcall4core7OutcomeESt4pairIKS2_i*
    .text._ZNSt8_Rb_treeINSt6chrono10time_pointINS0_3_V212system_clockENS0_8durationIlSt5ratio*
    .text._ZNSt8_Rb_treeINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEES5_St9_IdentityIS*
    .text._ZNSt8_Rb_treeINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4pairIKS5_N8las*
    .text._ZNSt8_Rb_treeINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4pairIKS5_NSt6c*
    .text._ZNSt8_Rb_treeINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4pairIKS5_S* .text._ZNSt8_Rb_treeIPK*
    .text._ZNSt8_Rb_treeIPN3CLI6OptionES2_St9_IdentityIS2_ESt4lessIS2_ESaIS2_EE1*
    .text._ZNSt8_Rb_treeIPN3CLI6OptionES2_St9_IdentityIS2_ESt4lessIS2_ESaIS2_EE8*
    .text._ZNSt8_Rb_treeIPN3CLI6OptionES2_St9_IdentityIS2_ESt4lessIS2_ESaIS2_EED* .text._ZNSt8_Rb_treeISt10*
    .text._ZNSt8_Rb_treeISt17basic_string_viewIcSt11char_traitsIcEES3_St9_IdentityIS3_ESt4less*
    .text._ZNSt8_Rb_treeISt17basic_string_viewIcSt11char_traitsIcEESt4pairIKS3_N8*
    .text._ZNSt8_Rb_treeISt4pairIN8lastcall4core6* .text._ZNSt8_Rb_treeIi*
    .text._ZNSt8_Rb_treeImSt4pairIKmN8lastcall4core12ReportFilterEESt10_Select1stIS5_ESt4lessI*
    .text._ZNSt8_Rb_treeImSt4pairIKmmESt10_Select1stIS2_ESt4lessImESaIS2_EE8* .text._ZNSt8__detail14*
    .text._ZNSt8__detail15* .text._ZNSt8__detail18* .text._ZNSt8__detail2* .text._ZNSt8__detail9__variant15*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJN5boost4j*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJN8lastcall2*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJN8lastcall3*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJN8lastcall4*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJN8lastcall7*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJN8lastcall8workload5h*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJNSt7*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJSt1*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJSt6vectorIN8lastcall4*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJSt6vectorINS*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJSt7*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJSt8* .text._ZNSt8__detail9__variant16_Variant_storageILb0EJb*
    .text._ZNSt8__detail9__variant16_Variant_storageILb0EJm*
    .text._ZNSt8__detail9__variant17_Move_assign_baseILb0EJN8lastcall4c*
    .text._ZNSt8__detail9__variant17_Move_assign_baseILb0EJN8lastcall7*
    .text._ZNSt8__detail9__variant17_Move_assign_baseILb0EJNS*
    .text._ZNSt8__detail9__variant17__gen_vtable_implINS0_12_Multi_arrayIPFNS0_20__variant_idx*
    .text._ZNSt8__detail9__variant17__gen_vtable_implINS0_12_Multi_arrayIPFNS0_21*
    .text._ZNSt8__detail9__variant17__gen_vtable_implINS0_12_Multi_arrayIPFv* .text._ZNSt8f* .text._ZNSt8i*
    .text._ZNSt8messagesIcEC* .text._ZNSt8messagesIwEC* .text._ZNSt8n* .text._ZNSt8o* .text._ZNSt9bas* .text._ZNSt9e*
    .text._ZSt10__do_visitINSt8__detail9__variant20__variant_idx_cookieEZNS1_15_C*
    .text._ZSt10__do_visitINSt8__detail9__variant20__variant_idx_cookieEZNS1_15_Move_ctor_base*
    .text._ZSt10__do_visitINSt8__detail9__variant20__variant_idx_cookieEZNS1_17_Move_assign_ba* .text._ZSt11*
    .text._ZSt13g* .text._ZSt14__r* .text._ZSt14g* .text._ZSt16__do_uninit_copyIPKNS* .text._ZSt16__do_uninit_copyIPKS*
    .text._ZSt16__insertion_sortIN9__gnu_cxx17__normal_iteratorIPN8lastcall4core6*
    .text._ZSt16__insertion_sortIN9__gnu_cxx17__normal_iteratorIPNS*
    .text._ZSt16__insertion_sortIN9__gnu_cxx17__normal_iteratorIPSt7*
    .text._ZSt16__introsort_loopIN9__gnu_cxx17__normal_iteratorIPN8lastcall4core6*
    .text._ZSt16__introsort_loopIN9__gnu_cxx17__normal_iteratorIPNSt7*
    .text._ZSt16__merge_adaptiveIN9__gnu_cxx17__normal_iteratorIPS* .text._ZSt16__o* .text._ZSt17* .text._ZSt18*
    .text._ZSt22__stable_sort_adaptiveIN9__gnu_cxx17__normal_iteratorIPS* .text._ZSt22__uninitialized_move_aIPS*
    .text._ZSt24__merge_sort_with_bufferIN9__gnu_cxx17__normal_iteratorIPS* .text._ZSt28* .text._ZSt29* .text._ZSt30*
    .text._ZSt3getILm0EJN8lastcall2* .text._ZSt3getILm0EJN8lastcall3* .text._ZSt3getILm0EJNS* .text._ZSt3getILm0EJSt1*
    .text._ZSt3getILm0EJSt6vectorIN8lastcall4* .text._ZSt3getILm0EJSt6vectorINS* .text._ZSt3getILm0EJSt8*
    .text._ZSt3getILm0EJb* .text._ZSt3getILm0EJm* .text._ZSt3getILm1EJN8lastcall2io7* .text._ZSt3getILm1EJN8lastcall7*
    .text._ZSt3getILm1EJNS* .text._ZSt3getILm1EJSt6vectorINS* .text._ZSt3m* .text._ZSt4copyIPP* .text._ZSt4copyIS*
    .text._ZSt5c* .text._ZSt6* .text._ZSt7advanceIPKc* .text._ZSt7t* .text._ZSt9h* .text._ZSt9use_facetISt5*
    .text._ZSt9use_facetISt7* .text._ZSte* .text._ZStlsIc* .text._ZStmiRKSt15_Deque_iteratorIN8* .text._ZStp*
    .text._ZStssIcSt11char_traitsIcESaIcEEDTcl21__char_traits_cmp_catIT0_ELi0EEERKNSt7__cxx111* .text._ZThn4*
    .text._ZZN3* .text._ZZN5* .text._ZZN8lastcall2io12_GLOBAL__N_114* .text._ZZN8lastcall2io13*
    .text._ZZN8lastcall2io17* .text._ZZN8lastcall2io5* .text._ZZN8lastcall2io9* .text._ZZN8lastcall3a*
    .text._ZZN8lastcall6config12_GLOBAL__N_13keyIJXadL_ZNS0_6Config7r*
    .text._ZZN8lastcall6config12_GLOBAL__N_13keyIJXadL_ZNS0_6Config9h*
    .text._ZZN8lastcall6config12_GLOBAL__N_13keyIJXadL_ZNS0_6Config9s* .text._ZZN8lastcall6daemon1* .text._ZZZ*
    .text._ZdlPv* .text._ZdlPvm* .text._Znwm* .text._ZnwmR* .text.__c* .text.__d* .text.__g* .text._bo* .text._do*
    .text._hashmap_fr* .text._hashmap_s* .text._re* .text.a2d* .text.add_fr* .text.add_k* .text.add_p* .text.add_st*
    .text.addr* .text.aes256g* .text.aes_128_cbc_g* .text.aes_128_cbc_h* .text.aes_128_cc* .text.aes_128_cfb1_g*
    .text.aes_128_cfb8_g* .text.aes_128_cfb_g* .text.aes_128_ctr_g* .text.aes_128_ecb_g* .text.aes_128_g*
    .text.aes_128_ofb_g* .text.aes_128_w* .text.aes_128_x* .text.aes_192_cbc_g* .text.aes_192_cc* .text.aes_192_cfb1_g*
    .text.aes_192_cfb8_g* .text.aes_192_cfb_g* .text.aes_192_ctr_g* .text.aes_192_ecb_g* .text.aes_192_g*
    .text.aes_192_ofb_g* .text.aes_192_w* .text.aes_2* .text.aes_cbc_cts_gett* .text.aes_cts* .text.aes_gcm_f*
    .text.aes_gcm_n* .text.aes_gett* .text.aesni_gcm_initk* .text.alg_co* .text.algo* .text.all* .text.alp* .text.ame*
    .text.ares_li* .text.ares_v* .text.asn* .text.bad* .text.bin* .text.bio* .text.blo* .text.bn2* .text.bn_a*
    .text.bn_cop* .text.bn_correct_top* .text.bn_d* .text.bn_e* .text.bn_f* .text.bn_get_t* .text.bn_get_w* .text.bn_in*
    .text.bn_l* .text.bn_mod_a* .text.bn_mul_a* .text.bn_mul_f* .text.bn_mul_m* .text.bn_mul_n* .text.bn_mul_w*
    .text.bn_rs* .text.bn_set_w* .text.bn_sub_w* .text.bn_w* .text.boost_asio_s* .text.bre* .text.buf* .text.bui*
    .text.bus_cl* .text.bus_d* .text.bus_f* .text.bus_match_f* .text.bus_pi* .text.bus_res* .text.bus_set_s*
    .text.bus_socket_c* .text.bus_socket_se* .text.bus_st* .text.bwr* .text.by_f* .text.c2i* .text.cas* .text.cbd_2*
    .text.cf_* .text.chacha20_get_p* .text.chacha20_gett* .text.chacha20_poly1305_get_p* .text.chacha20_poly1305_gett*
    .text.check_ca* .text.check_i* .text.check_k* .text.check_purpose_ssl_s* .text.check_r* .text.check_si*
    .text.check_t* .text.checkh* .text.chu* .text.cipher_c* .text.cipher_g* .text.cipher_hw_aesni_e*
    .text.cipher_hw_aesni_i* .text.ciphers* .text.cl_* .text.cleanup_* .text.clon* .text.close_m* .text.close_n*
    .text.close_t* .text.cmo* .text.col* .text.compare_b* .text.compare_s* .text.conf_s* .text.construct_d*
    .text.construct_ev* .text.contex* .text.copy_c* .text.core_b* .text.core_g* .text.cpo* .text.cr_b* .text.cr_null_t*
    .text.create_g* .text.cshutdn_r* .text.ctr* .text.cur* .text.cus* .text.cw_* .text.cwr* .text.d2i_AS* .text.d2i_ECD*
    .text.d2i_EC_* .text.d2i_PU* .text.d2i_S* .text.d2i_X509* .text.d2i_X509_P* .text.dane_f* .text.dec*
    .text.default_co* .text.deflt_q* .text.del_* .text.der2* .text.derive_secret_* .text.destruct_d* .text.destruct_ev*
    .text.disc* .text.dns* .text.do_a* .text.do_er* .text.do_in* .text.do_o* .text.do_s* .text.doa* .text.dol*
    .text.drbg_c* .text.dyn_* .text.ec_a* .text.ec_ch* .text.ec_d2* .text.ec_f* .text.ec_get* .text.ec_h* .text.ec_l*
    .text.ec_po* .text.ec_q* .text.ecdsa_c* .text.ecdsa_d* .text.ecdsa_f* .text.ecdsa_n* .text.ecdsa_se*
    .text.ecdsa_sigalg_se* .text.ecdsa_signv* .text.ecdsa_v* .text.eckey_pub_d* .text.ecp* .text.ecx_de* .text.ecx_dup*
    .text.ecx_e* .text.ecx_f* .text.ecx_g* .text.ecx_h* .text.ecx_i* .text.ecx_n* .text.ecx_se* .text.ecx_v*
    .text.encode_pu* .text.epki2pki_f* .text.epki2pki_n* .text.epki2pki_s* .text.err_* .text.evp* .text.ex_* .text.exe*
    .text.exp* .text.ext_* .text.exte* .text.fd_m* .text.fd_s* .text.fe5* .text.fe_* .text.fet* .text.file_c*
    .text.file_f* .text.file_g* .text.file_n* .text.filt* .text.fin* .text.fiv* .text.fixe* .text.fmti* .text.for*
    .text.fou* .text.free_al* .text.free_and_strd* .text.free_u* .text.freep .text.fromd* .text.gcm* .text.ge_*
    .text.gen_* .text.genc* .text.generi* .text.get_a* .text.get_ca* .text.get_cert_v* .text.get_d* .text.get_e*
    .text.get_g* .text.get_le* .text.get_no* .text.get_o* .text.get_par* .text.get_prov* .text.get_pt* .text.get_s*
    .text.getpi* .text.getr* .text.gid* .text.glo* .text.greedy_realloc* .text.hash_e* .text.hash_g* .text.hash_s*
    .text.hashmap_f* .text.hds* .text.help* .text.hkd* .text.hma* .text.hos* .text.htt* .text.i2c* .text.i2d_ECD*
    .text.i2d_S* .text.i2d_n* .text.impl_cache_flush_a* .text.in_* .text.inc* .text.inet_ntop4 .text.inet_pton4*
    .text.init_a* .text.init_cl* .text.init_e* .text.init_s* .text.inn* .text.int_c* .text.int_e* .text.int_r*
    .text.int_s* .text.inte* .text.ipv4* .text.is_o* .text.jul* .text.kdf_hkdf_f* .text.kdf_hkdf_n* .text.kdf_hkdf_r*
    .text.kdf_tls1_3* .text.keccak_224_g* .text.keccak_256_g* .text.keccak_384_g* .text.keccak_512_g* .text.keccak_f*
    .text.keccak_i* .text.keccak_kmac_128_g* .text.keccak_kmac_256_g* .text.keccak_u* .text.key_to_pa* .text.keym*
    .text.lh_D* .text.lh_O* .text.lh_P* .text.lh_QUERY_c* .text.lh_QUERY_h* .text.lh_SSL_SESSION_h* .text.ln_*
    .text.load_6* .text.load_7* .text.loc* .text.log_get_m* .text.mac_d* .text.mac_f* .text.mac_get_* .text.mac_hmac_n*
    .text.mac_i* .text.mac_k* .text.mac_n* .text.malloc_s* .text.match_c* .text.match_k* .text.matr* .text.maxm*
    .text.md5_g* .text.md5_sha1_g* .text.mem* .text.mev* .text.ml_kem_768_g* .text.ml_kem_e* .text.ml_kem_free_*
    .text.ml_kem_g* .text.mlx_kem_g* .text.mlx_kem_k* .text.mlx_x2* .text.msblob2key_do* .text.msp* .text.mst*
    .text.mul* .text.namem* .text.new* .text.nid* .text.nss* .text.null_ca* .text.null_get_params .text.null_gett*
    .text.nullmd_g* .text.nulls* .text.o2i* .text.o_n* .text.o_s* .text.obj_* .text.oneo* .text.ope*
    .text.ossl_DER_w_algorithmIdentifier_E* .text.ossl_DER_w_b* .text.ossl_DER_w_e* .text.ossl_DER_w_p*
    .text.ossl_X509_P* .text.ossl_a* .text.ossl_bio_c* .text.ossl_bio_n* .text.ossl_bio_pro* .text.ossl_bn_mo*
    .text.ossl_bs* .text.ossl_c2* .text.ossl_child_prov_ctx_n* .text.ossl_cipher_a* .text.ossl_cipher_ca*
    .text.ossl_cipher_g* .text.ossl_cipher_hw_generic_ct* .text.ossl_cl* .text.ossl_co* .text.ossl_cr*
    .text.ossl_ctx_global_properties* .text.ossl_ctx_global_properties_n* .text.ossl_cty* .text.ossl_d2i_PU*
    .text.ossl_d2i_X5* .text.ossl_da* .text.ossl_de* .text.ossl_di* .text.ossl_do_e* .text.ossl_dr*
    .text.ossl_ec_GFp_mont_field_e* .text.ossl_ec_GFp_mont_field_m* .text.ossl_ec_GFp_mont_field_s*
    .text.ossl_ec_GFp_mont_group_c* .text.ossl_ec_GFp_mont_group_f* .text.ossl_ec_GFp_mont_group_i*
    .text.ossl_ec_GFp_simple_group_co* .text.ossl_ec_GFp_simple_group_f* .text.ossl_ec_GFp_simple_group_i*
    .text.ossl_ec_GFp_simple_group_s* .text.ossl_ec_GFp_simple_i* .text.ossl_ec_GFp_simple_o*
    .text.ossl_ec_GFp_simple_point_c* .text.ossl_ec_GFp_simple_point_f* .text.ossl_ec_GFp_simple_point_i*
    .text.ossl_ec_GFp_simple_point_s* .text.ossl_ec_GFp_simple_set_J* .text.ossl_ec_ch* .text.ossl_ec_g*
    .text.ossl_ec_key_get* .text.ossl_ec_key_i* .text.ossl_ec_key_n* .text.ossl_ec_key_pa* .text.ossl_ec_key_se*
    .text.ossl_ec_pt_format_i* .text.ossl_ecdsa_simple_v* .text.ossl_ecdsa_v* .text.ossl_ecx_c* .text.ossl_ecx_key_a*
    .text.ossl_ecx_key_d* .text.ossl_ecx_key_fre* .text.ossl_ecx_key_n* .text.ossl_ecx_key_u* .text.ossl_en*
    .text.ossl_err_g* .text.ossl_fn* .text.ossl_gc* .text.ossl_ht* .text.ossl_i* .text.ossl_ke* .text.ossl_l*
    .text.ossl_ma* .text.ossl_me* .text.ossl_ml_kem_encode_pu* .text.ossl_ml_kem_g* .text.ossl_ml_kem_key_f*
    .text.ossl_ml_kem_key_n* .text.ossl_ml_kem_key_r* .text.ossl_n* .text.ossl_obj_f* .text.ossl_obj_o*
    .text.ossl_obj_r* .text.ossl_obj_u* .text.ossl_p* .text.ossl_q* .text.ossl_ra* .text.ossl_rcu_a* .text.ossl_rcu_l*
    .text.ossl_rcu_u* .text.ossl_re* .text.ossl_s* .text.ossl_th* .text.ossl_ti* .text.ossl_tl* .text.ossl_tol*
    .text.ossl_x* .text.oth* .text.out_* .text.pac* .text.par* .text.pd_* .text.pee* .text.pem2der_f* .text.pem2der_n*
    .text.pem2der_s* .text.pem_f* .text.pem_m* .text.pgr* .text.pin* .text.pkey_a* .text.pkey_s* .text.prioq_f*
    .text.prog* .text.prop* .text.prot* .text.prov_* .text.provider_a* .text.provider_n* .text.pru* .text.put_d*
    .text.put_e* .text.pvk2key_do* .text.que* .text.ran* .text.reduce* .text.reduce_once .text.rem* .text.req*
    .text.reser* .text.sa_* .text.safe_close* .text.san* .text.scalar_e* .text.scalar_m* .text.scalar_n*
    .text.sd_bus_cl* .text.sd_bus_d* .text.sd_bus_n* .text.sd_bus_s* .text.sd_bus_u* .text.sd_event_source_d*
    .text.sd_event_source_u* .text.sd_n* .text.sd_p* .text.sd_w* .text.see* .text.set* .text.sha1_fr* .text.sha1_g*
    .text.sha1_i* .text.sha1_n* .text.sha1_s* .text.sha224_c* .text.sha224_d* .text.sha224_fr* .text.sha224_g*
    .text.sha224_n* .text.sha256_192_g* .text.sha256_c* .text.sha256_d* .text.sha256_fr* .text.sha256_g*
    .text.sha256_int* .text.sha256_n* .text.sha3* .text.sha512_224_g* .text.sha512_256_g* .text.sha512_g* .text.shake_1*
    .text.shake_2* .text.shake_s* .text.sho* .text.sig_cm* .text.siga* .text.sigp* .text.single_k* .text.sk_*
    .text.skip_sp* .text.sn_* .text.sockaddr2* .text.socke* .text.spk* .text.spl* .text.ssl* .text.sta* .text.str_n*
    .text.strea* .text.strv_fr* .text.tab* .text.tcp* .text.timel* .text.tls12* .text.tls13* .text.tls1_ale*
    .text.tls1_cl* .text.tls1_d* .text.tls1_fr* .text.tls1_get_f* .text.tls1_get_r* .text.tls1_get_s* .text.tls1_gr*
    .text.tls1_l* .text.tls1_n* .text.tls1_set_g* .text.tls_alloca* .text.tls_an* .text.tls_clo* .text.tls_col*
    .text.tls_construct_c* .text.tls_construct_e* .text.tls_construct_f* .text.tls_def* .text.tls_f* .text.tls_g*
    .text.tls_i* .text.tls_n* .text.tls_parse_a* .text.tls_parse_e* .text.tls_parse_stoc_k* .text.tls_parse_stoc_p*
    .text.tls_parse_stoc_su* .text.tls_post_e* .text.tls_post_process_s* .text.tls_prepare_f* .text.tls_prepare_r*
    .text.tls_process_cert_* .text.tls_process_f* .text.tls_process_i* .text.tls_process_n* .text.tls_process_s*
    .text.tls_processe* .text.tls_ps* .text.tls_r* .text.tls_s* .text.tls_u* .text.tls_v* .text.tls_w* .text.tlsv*
    .text.tra* .text.tru* .text.try_pr* .text.tup* .text.two* .text.typ* .text.tzc* .text.u8_* .text.uin*
    .text.unlikely._ZN5boost4asio6detail2* .text.unr* .text.up_* .text.update_cipher_list_* .text.url* .text.use_e*
    .text.validate_c* .text.value_r* .text.ver* .text.wpa* .text.x25519_g* .text.x25519_in* .text.x25519_newc*
    .text.x25519_s* .text.x25519_v* .text.x50* .text.xfe*) */libc.a:_itoa.o(.text*) */libc.a:_strerror.o(.text*)
    */libc.a:accept.o(.text*) */libc.a:access.o(.text*) */libc.a:alloc_buffer_alloc_array.o(.text*)
    */libc.a:allocrtsig.o(.text*) */libc.a:atexit.o(.text*) */libc.a:bind.o(.text*) */libc.a:brk.o(.text*)
    */libc.a:bsd-_setjmp.o(.text*) */libc.a:bsearch.o(.text*) */libc.a:btowc.o(.text*) */libc.a:cancellation.o(.text*)
    */libc.a:chmod.o(.text*) */libc.a:cleanup_compat.o(.text*) */libc.a:clock_gettime.o(.text*)
    */libc.a:clone-internal.o(.text*) */libc.a:clone.o(.text*) */libc.a:clone3.o(.text*) */libc.a:close.o(.text*)
    */libc.a:close_nocancel.o(.text*) */libc.a:closedir.o(.text*) */libc.a:connect.o(.text*)
    */libc.a:ctype-info.o(.text*) */libc.a:ctype.o(.text*) */libc.a:cxa_atexit.o(.text*) */libc.a:dcgettext.o(.text*)
    */libc.a:dcigettext.o(.text*) */libc.a:dl-debug.o(.text*) */libc.a:dl-early_allocate.o(.text*)
    */libc.a:dl-find_object.o(.text*) */libc.a:dl-load.o(.text*) */libc.a:dl-origin.o(.text*)
    */libc.a:dl-profstub.o(.text*) */libc.a:dl-reloc-static-pie.o(.text*) */libc.a:dl-reloc.o(.text*)
    */libc.a:dl-support.o(.text*) */libc.a:dl-tls.o(.text*) */libc.a:dl-tls_init_tp.o(.text*)
    */libc.a:dl-tunables.o(.text*) */libc.a:elision-conf.o(.text*) */libc.a:epoll_create1.o(.text*)
    */libc.a:epoll_ctl.o(.text*) */libc.a:epoll_wait.o(.text*) */libc.a:errlist.o(.text*) */libc.a:errno-loc.o(.text*)
    */libc.a:eventfd.o(.text*) */libc.a:explicit_bzero_chk.o(.text*) */libc.a:fchmod.o(.text*) */libc.a:fchown.o(.text*)
    */libc.a:fcntl64.o(.text*) */libc.a:fcntl_nocancel.o(.text*) */libc.a:fdopendir.o(.text*)
    */libc.a:filedoalloc.o(.text*) */libc.a:fileno.o(.text*) */libc.a:fileops.o(.text*) */libc.a:flock.o(.text*)
    */libc.a:fnmatch.o(.text*) */libc.a:fseek.o(.text*) */libc.a:fstat64.o(.text*) */libc.a:fstatat64.o(.text*)
    */libc.a:fsync.o(.text*) */libc.a:ftello.o(.text*) */libc.a:futex-internal.o(.text*) */libc.a:gconv_simple.o(.text*)
    */libc.a:genops.o(.text*) */libc.a:getdents64.o(.text*) */libc.a:getegid.o(.text*) */libc.a:getentropy.o(.text*)
    */libc.a:getenv.o(.text*) */libc.a:geteuid.o(.text*) */libc.a:getpagesize.o(.text*) */libc.a:getpid.o(.text*)
    */libc.a:getrandom.o(.text*) */libc.a:getrlimit64.o(.text*) */libc.a:getsockname.o(.text*)
    */libc.a:getsockopt.o(.text*) */libc.a:getsysstats.o(.text*) */libc.a:gettimeofday.o(.text*)
    */libc.a:gmtime.o(.text*) */libc.a:inet_pton.o(.text*) */libc.a:init-first.o(.text*) */libc.a:init-misc.o(.text*)
    */libc.a:ioctl.o(.text*) */libc.a:iofclose.o(.text*) */libc.a:iofgets.o(.text*) */libc.a:iofopen.o(.text*)
    */libc.a:iofread_u.o(.text*) */libc.a:iogetline.o(.text*) */libc.a:ioseekoff.o(.text*) */libc.a:isatty.o(.text*)
    */libc.a:libc-cleanup.o(.text*) */libc.a:libc-start.o(.text*) */libc.a:libc-tls.o(.text*)
    */libc.a:libc_early_init.o(.text*) */libc.a:libc_sigaction.o(.text*) */libc.a:listen.o(.text*)
    */libc.a:localename.o(.text*) */libc.a:lowlevellock.o(.text*) */libc.a:lseek64.o(.text*) */libc.a:lstat64.o(.text*)
    */libc.a:malloc.o(.text*) */libc.a:memchr-avx2.o(.text*) */libc.a:memchr.o(.text*)
    */libc.a:memcmp-avx2-movbe.o(.text*) */libc.a:memcmp.o(.text*) */libc.a:memcpy.o(.text*)
    */libc.a:memcpy_chk-nonshared.o(.text*) */libc.a:memfd_create.o(.text*)
    */libc.a:memmove-avx-unaligned-erms.o(.text*) */libc.a:memmove.o(.text*) */libc.a:mempcpy.o(.text*)
    */libc.a:memrchr.o(.text*) */libc.a:memset-avx2-unaligned-erms.o(.text*) */libc.a:memset.o(.text*)
    */libc.a:mkdir.o(.text*) */libc.a:mmap64.o(.text*) */libc.a:mprotect.o(.text*) */libc.a:msort.o(.text*)
    */libc.a:newlocale.o(.text*) */libc.a:nptl-stack.o(.text*) */libc.a:offtime.o(.text*) */libc.a:open64.o(.text*)
    */libc.a:open64_nocancel.o(.text*) */libc.a:openat64.o(.text*) */libc.a:opendir.o(.text*) */libc.a:pipe.o(.text*)
    */libc.a:pipe2.o(.text*) */libc.a:poll.o(.text*) */libc.a:prctl.o(.text*) */libc.a:pthread_atfork.o(.text*)
    */libc.a:pthread_attr_copy.o(.text*) */libc.a:pthread_attr_destroy.o(.text*) */libc.a:pthread_cond_init.o(.text*)
    */libc.a:pthread_cond_signal.o(.text*) */libc.a:pthread_cond_wait.o(.text*)
    */libc.a:pthread_condattr_destroy.o(.text*) */libc.a:pthread_condattr_init.o(.text*)
    */libc.a:pthread_condattr_setclock.o(.text*) */libc.a:pthread_create.o(.text*) */libc.a:pthread_detach.o(.text*)
    */libc.a:pthread_getattr_default_np.o(.text*) */libc.a:pthread_getspecific.o(.text*)
    */libc.a:pthread_key_create.o(.text*) */libc.a:pthread_mutex_cond_lock.o(.text*)
    */libc.a:pthread_mutex_conf.o(.text*) */libc.a:pthread_mutex_destroy.o(.text*) */libc.a:pthread_mutex_init.o(.text*)
    */libc.a:pthread_mutex_lock.o(.text*) */libc.a:pthread_mutex_unlock.o(.text*) */libc.a:pthread_once.o(.text*)
    */libc.a:pthread_rwlock_destroy.o(.text*) */libc.a:pthread_rwlock_init.o(.text*)
    */libc.a:pthread_rwlock_rdlock.o(.text*) */libc.a:pthread_rwlock_unlock.o(.text*)
    */libc.a:pthread_rwlock_wrlock.o(.text*) */libc.a:pthread_self.o(.text*) */libc.a:pthread_setschedparam.o(.text*)
    */libc.a:pthread_setspecific.o(.text*) */libc.a:pthread_sigmask.o(.text*) */libc.a:rawmemchr.o(.text*)
    */libc.a:read.o(.text*) */libc.a:read_nocancel.o(.text*) */libc.a:readdir64.o(.text*) */libc.a:recv.o(.text*)
    */libc.a:register-atfork.o(.text*) */libc.a:rename.o(.text*) */libc.a:rmdir.o(.text*) */libc.a:sbrk.o(.text*)
    */libc.a:sched_sets.o(.text*) */libc.a:send.o(.text*) */libc.a:setjmp.o(.text*) */libc.a:setpgid.o(.text*)
    */libc.a:setsockopt.o(.text*) */libc.a:sigaction.o(.text*) */libc.a:sigfillset.o(.text*) */libc.a:sigjmp.o(.text*)
    */libc.a:signal.o(.text*) */libc.a:socket.o(.text*) */libc.a:stat64.o(.text*) */libc.a:stpcpy-avx2.o(.text*)
    */libc.a:stpcpy.o(.text*) */libc.a:stpncpy.o(.text*) */libc.a:strcasecmp.o(.text*) */libc.a:strcasecmp_l.o(.text*)
    */libc.a:strcat.o(.text*) */libc.a:strchr-avx2.o(.text*) */libc.a:strchr.o(.text*) */libc.a:strchrnul-avx2.o(.text*)
    */libc.a:strchrnul.o(.text*) */libc.a:strcmp-avx2.o(.text*) */libc.a:strcmp.o(.text*) */libc.a:strcpy-avx2.o(.text*)
    */libc.a:strcpy.o(.text*) */libc.a:strcspn-sse4.o(.text*) */libc.a:strcspn.o(.text*) */libc.a:strdup.o(.text*)
    */libc.a:strerror.o(.text*) */libc.a:strerror_l.o(.text*) */libc.a:strftime.o(.text*) */libc.a:strftime_l.o(.text*)
    */libc.a:strlen-avx2.o(.text*) */libc.a:strlen.o(.text*) */libc.a:strncase.o(.text*) */libc.a:strncase_l.o(.text*)
    */libc.a:strncmp-avx2.o(.text*) */libc.a:strncmp.o(.text*) */libc.a:strncpy.o(.text*) */libc.a:strnlen.o(.text*)
    */libc.a:strops.o(.text*) */libc.a:strpbrk.o(.text*) */libc.a:strrchr-avx2.o(.text*) */libc.a:strrchr.o(.text*)
    */libc.a:strsep.o(.text*) */libc.a:strspn.o(.text*) */libc.a:strstr-sse2-unaligned.o(.text*)
    */libc.a:strstr.o(.text*) */libc.a:syscall.o(.text*) */libc.a:sysconf.o(.text*) */libc.a:sysinfo.o(.text*)
    */libc.a:tcgetattr.o(.text*) */libc.a:time.o(.text*) */libc.a:timerfd_create.o(.text*)
    */libc.a:timerfd_settime.o(.text*) */libc.a:tsearch.o(.text*) */libc.a:tzfile.o(.text*) */libc.a:tzset.o(.text*)
    */libc.a:umask.o(.text*) */libc.a:unlink.o(.text*) */libc.a:uselocale.o(.text*) */libc.a:vfork.o(.text*)
    */libc.a:vfprintf-internal.o(.text*) */libc.a:vsnprintf.o(.text*) */libc.a:vsnprintf_chk.o(.text*)
    */libc.a:wait4.o(.text*) */libc.a:waitid.o(.text*) */libc.a:waitpid.o(.text*) */libc.a:wcschr.o(.text*)
    */libc.a:wcscmp.o(.text*) */libc.a:wcscpy.o(.text*) */libc.a:wcslen.o(.text*) */libc.a:wcsnlen.o(.text*)
    */libc.a:wctob.o(.text*) */libc.a:wctype_l.o(.text*) */libc.a:wmemchr.o(.text*) */libc.a:wmemcmp.o(.text*)
    */libc.a:wmemset.o(.text*) */libc.a:write.o(.text*) */libcap.a:cap_alloc.o(.text*) */libcap.a:cap_proc.o(.text*)
    */libcrypto.a:libcrypto-lib-aes-gcm-avx512.o(.text*) */libcrypto.a:libcrypto-lib-aesni-gcm-x86_64.o(.text*)
    */libcrypto.a:libcrypto-lib-aesni-sha256-x86_64.o(.text*) */libcrypto.a:libcrypto-lib-aesni-x86_64.o(.text*)
    */libcrypto.a:libcrypto-lib-ecp_nistz256-x86_64.o(.text*) */libcrypto.a:libcrypto-lib-ghash-x86_64.o(.text*)
    */libcrypto.a:libcrypto-lib-keccak1600-x86_64.o(.text*) */libcrypto.a:libcrypto-lib-sha1-x86_64.o(.text*)
    */libcrypto.a:libcrypto-lib-sha256-x86_64.o(.text*) */libcrypto.a:libcrypto-lib-sha512-x86_64.o(.text*)
    */libcrypto.a:libcrypto-lib-x25519-x86_64.o(.text*) */libcrypto.a:libcrypto-lib-x86_64-mont.o(.text*)
    */libcrypto.a:libcrypto-lib-x86_64cpuid.o(.text*) */libgcc.a:_popcountsi2.o(.text*) */libgcc_eh.a:unwind-c.o(.text*)
    */libgcc_eh.a:unwind-dw2-fde-dip.o(.text*) */libgcc_eh.a:unwind-dw2.o(.text*) */libm-2.36.a:s_ceil.o(.text*)
    */libm-2.36.a:s_trunc.o(.text*)
  }
} INSERT BEFORE .text;
